//! Asks the servers how they are, and tells the Tenant's contents how to reach them.

use std::time::{Duration, Instant};

use tenantry_api::{Outcome, Reason, keys};
use tenantry_minio::{Client, ServerInfo};

use super::{Work, deployment};
use futures::future::join_all;

use super::environment::KMS_KEY;
use super::names::{drive_count, is_distributed};
use super::restart::SETTLING_TIME;
use super::revision::{PEERS, Revision};
use super::rollout::Fleet;
use crate::runtime::connection::{Address, Connection, Reach};
use crate::runtime::pass::Pass;
use crate::runtime::topics::Topic;

pub const DEFAULT_REGION: &str = "us-east-1";
/// How long to wait for `info` when an earlier answer can stand in.
const INFO_PATIENCE: Duration = Duration::from_secs(8);

#[derive(Default)]
pub struct Health {
    pub info: Option<ServerInfo>,
    /// Present while the Tenant answers signed calls and can write.
    pub client: Option<Client>,
    /// Why it does not, although pods are ready.
    pub error: Option<String>,
    /// The servers refuse the credentials that they were started with.
    pub locked_out: bool,
    /// The servers cannot decrypt the data.
    pub wrong_key: bool,
    /// `info` is an earlier answer, so it says nothing about the drives now.
    pub remembered: bool,
    /// A ready server that cannot write by itself, as for some seconds after its peers have started.
    pub lagging: Option<String>,
    /// A server that started with its peers, and may not have found every drive yet.
    pub searching: Option<String>,
}

pub fn publish(pass: &Pass, connection: Option<Connection>) {
    if pass.context.connections.set(pass.key(), connection) {
        pass.context.topics.publish(Topic::Connection(pass.key()));
    }
}

/// Contents wait in silence for a first verdict, so a pass that fails early must still give one.
pub fn publish_if_unknown(pass: &Pass) {
    if matches!(pass.context.connections.get(pass.key()), Reach::Unknown) {
        publish(pass, None);
    }
}

impl Work<'_> {
    pub(super) fn endpoint(&self, current: &Revision) -> String {
        current.inputs.names(&self.names).endpoint(self.state.service_port, current.inputs.tls.serves_https())
    }

    pub(super) async fn ask_servers(&mut self) {
        let current = self.state.current.clone();
        let fleet = current.as_ref().map(|current| Fleet::new(current, &self.observed.servers));
        let (answering, all_ready) = fleet.map_or((false, false), |fleet| (fleet.is_answering(), fleet.all_ready()));
        let connection = match current.as_ref().filter(|_| answering) {
            Some(current) => {
                self.connect(current, all_ready).await.map_err(|error| self.health.error = Some(error)).ok()
            }
            None => None,
        };
        self.health.client = connection.as_ref().map(|connection| connection.client.clone());
        if let Some(current) = current.as_ref().filter(|it| all_ready && is_distributed(&it.inputs.spec.pools)) {
            self.health.lagging = self.first_lagging(current).await;
        }
        let expected = current.as_ref().map_or(0, |it| drive_count(&it.inputs.spec.pools));
        let sound = self.health.info.iter().flat_map(ServerInfo::online_drives).filter(|drive| !drive.healing).count();
        keep_since(
            &mut self.notes.whole_since,
            connection.is_some()
                && all_ready
                && !self.health.remembered
                && self.health.lagging.is_none()
                && sound >= expected as usize,
        );
        keep_since(&mut self.notes.silent_since, answering && connection.is_none());
        if let Some(since) = self.notes.silent_since {
            // No watch tells when the Service starts to route, or when the servers finish loading.
            self.pass.again_within((since.elapsed() / 5).clamp(Duration::from_millis(100), Duration::from_secs(5)));
        }
        publish(self.pass, connection);
    }

    async fn first_lagging(&self, current: &Revision) -> Option<String> {
        let (client, names) = (self.health.client.as_ref()?, current.inputs.names(&self.names));
        let lags = async |pod: &String| {
            let endpoint = names.pod_endpoint(pod, current.inputs.tls.serves_https());
            (!client.can_write(Some(&endpoint)).await.unwrap_or(false)).then(|| pod.clone())
        };
        let servers = Fleet::new(current, &self.observed.servers).servers;
        join_all(servers.iter().map(|server| lags(&server.name))).await.into_iter().flatten().next()
    }

    async fn connect(&mut self, current: &Revision, all_ready: bool) -> Result<Connection, String> {
        let root = current.inputs.environment.root().map_err(|problem: Outcome| problem.message)?;
        let region = self.notes.client.as_ref().map_or(DEFAULT_REGION, |(address, _)| &address.region).to_owned();
        let mut address = Address { endpoint: self.endpoint(current), root, region, ca: current.inputs.tls.ca.clone() };
        let client = self.client_for(&address)?;
        let peers = current.templates.keys().filter_map(|pool| current.mark(pool, PEERS)).collect::<String>();
        let known = self.notes.info.as_ref().filter(|(of, _)| *of == peers).map(|(_, info)| info);
        let answers = futures::try_join!(ask_info(&client, known, all_ready), client.can_write(None));
        let ((info, remembered), can_write) = answers.map_err(|error| {
            self.health.locked_out = matches!(error, tenantry_minio::Error::Refused { status: 403, .. });
            error.to_string()
        })?;
        (self.health.info, self.health.remembered) = (Some(info.clone()), remembered);
        if !info.is_online() || !can_write {
            return Err("the servers cannot write yet".into());
        }
        // Contents would be made again on the blank drives, empty, and applications would write beside the loss.
        if let Some(replacement) = deployment::replacement(self.state.data.as_ref(), &info, &current.inputs.spec.pools)
        {
            let answer = self.pass.annotation(keys::ACCEPT_DEPLOYMENT);
            if let Err(refusal) = replacement.check(&self.tenant.spec, answer, self.state.accepted_new) {
                self.problems.push(refusal);
                return Err(replacement.description);
            }
        }
        if self.notes.key_checked.as_ref() != Some(&peers) {
            self.check_kms_key(&client, current).await?;
            self.notes.key_checked = Some(peers.clone());
        }
        let lacks_drive = remembered || info.online_drives().count() < drive_count(&current.inputs.spec.pools) as usize;
        self.notes.info = Some((peers, info.clone()));
        address.region = if info.region.is_empty() { DEFAULT_REGION.into() } else { info.region };
        let (client, mut target_arns) = (self.client_for(&address)?, info.target_arns);
        target_arns.sort();
        let changed = self.observed.servers.iter().filter_map(|server| server.changed).max();
        let steady_at = changed
            .filter(|_| is_distributed(&current.inputs.spec.pools))
            .and_then(|it| it.checked_add(SETTLING_TIME).ok());
        Ok(Connection {
            client,
            address,
            deployment_id: info.deployment_id,
            target_arns,
            key: self.state.key.clone(),
            steady_at,
            lacks_drive: !all_ready || lacks_drive,
        })
    }

    /// Before anything is written under a key that the rest of the data does not have.
    async fn check_kms_key(&mut self, client: &Client, current: &Revision) -> Result<(), String> {
        let unknown = self.state.is_taking_over() && self.state.data.as_ref().is_some_and(|data| data.kms.is_none());
        if !unknown && current.inputs.environment.get(KMS_KEY).is_none() {
            return Ok(());
        }
        let opens = async {
            tenantry_minio::Result::Ok(
                client.can_decrypt_config().await? && (!unknown || client.can_decrypt_data().await?),
            )
        };
        if opens.await.map_err(|error| error.to_string())? {
            return Ok(());
        }
        self.health.wrong_key = true;
        let cause = "the data is encrypted, and the servers' KMS key is missing or does not open it";
        self.problems
            .push(Reason::DataMismatch.because(format!("{cause}; set kms.secretKeyRef to the key that encrypted it")));
        Err(cause.into())
    }

    fn client_for(&mut self, address: &Address) -> Result<Client, String> {
        if let Some((_, client)) = self.notes.client.as_ref().filter(|(known, _)| known == address) {
            return Ok(client.clone());
        }
        let client = Client::new(&address.endpoint, address.root.clone(), &address.region, &address.ca);
        let client = client.map_err(|error| error.to_string())?;
        self.notes.client = Some((address.clone(), client.clone()));
        Ok(client)
    }
}

/// `info` hangs while a server is down, although the Tenant serves. Then a quick signed call vouches for `known`.
async fn ask_info(
    client: &Client,
    known: Option<&ServerInfo>,
    all_ready: bool,
) -> tenantry_minio::Result<(ServerInfo, bool)> {
    let Some(known) = known else { return Ok((client.info().await?, false)) };
    if all_ready && let Ok(answer) = tokio::time::timeout(INFO_PATIENCE, client.info()).await {
        return Ok((answer?, false));
    }
    client.policy("readonly").await.map(|_| (known.clone(), true))
}

fn keep_since(since: &mut Option<Instant>, holds: bool) {
    *since = holds.then(|| since.unwrap_or_else(Instant::now));
}
