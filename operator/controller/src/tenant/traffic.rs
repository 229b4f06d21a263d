//! Keeps a server that has just started out of the Services and the disruption budget while it may refuse writes.
//!
//! A server that starts before it reaches its peers lacks their drives until it next looks for them, and its health
//! endpoints say 200 meanwhile. Pods are born serving, so nothing here is needed for a Tenant to come up.

use std::collections::BTreeSet;
use std::convert::Infallible;
use std::time::Duration;

use jiff::{SignedDuration, Timestamp};
use k8s_openapi::api::core::v1::Pod;
use kube::Api;
use kube::api::{ListParams, Patch};
use serde_json::json;
use tenantry_api::keys;

use super::Work;
use super::footing::{self, Footing, Footings};
use super::names::{Names, is_distributed};
use super::observe::{Server, labelled, servers};
use super::revision::Revision;
use super::rollout;
use crate::runtime::error::{Result, failed_to, unless_gone};
use crate::runtime::pass::patch_params;

/// Well under the time that a new pod takes to become ready.
const PACE: Duration = Duration::from_millis(400);
/// For a ready server, which can only get better.
const READY_PACE: Duration = Duration::from_secs(1);
/// For how long a pod that is not ready is asked about its drives.
const WATCH: SignedDuration = SignedDuration::from_secs(60);

fn settled_by(server: &Server, time: Timestamp) -> bool {
    server.settles_at().is_some_and(|settled| settled <= time)
}

/// Whether it joined a server that had settled, and that can take its requests.
fn is_latecomer(server: &Server, all: &[Server], now: Timestamp) -> bool {
    let joined = server.changed.filter(|_| server.ready).unwrap_or(now);
    all.iter().any(|other| other.peers == server.peers && settled_by(other, joined))
}

fn is_running(server: &Server) -> bool {
    server.launched && !server.terminating && server.trouble.is_none()
}

/// Whether it started together with its peers, so recently that it may lack drives.
fn is_in_doubt(server: &Server, all: &[Server], now: Timestamp) -> bool {
    let recent = server.changed.is_some_and(|changed| now.duration_since(changed) < WATCH);
    is_running(server) && recent && !settled_by(server, now) && !is_latecomer(server, all, now)
}

/// A latecomer waits until it has settled. Any other waits only while it cannot write and a peer may.
fn should_serve(server: &Server, all: &[Server], footings: &Footings, now: Timestamp) -> bool {
    // Without an answer, the label stands.
    let refuses = |it: &Server| footings.get(&it.name).map_or(!it.serving, |footing| *footing == Footing::ReadOnly);
    let may_write = |other: &Server| other.peers == server.peers && is_running(other) && !refuses(other);
    settled_by(server, now) || !(is_latecomer(server, all, now) || (refuses(server) && all.iter().any(may_write)))
}

/// What the labels left open.
#[derive(Default)]
pub struct Directed {
    /// When they may have to change.
    pub due: Option<Timestamp>,
    /// A server that started with its peers, and is not known to have found every drive.
    pub searching: Option<String>,
}

/// The IDs of the containers that have found every drive, and need no more asking.
#[derive(Default)]
pub struct WholeContainers(BTreeSet<String>);

impl WholeContainers {
    /// Asks those of `servers` that are not known to be whole, and forgets all but `servers`.
    async fn footings<'a, F: Future<Output = Footings>>(
        &mut self,
        servers: &[&'a Server],
        ask: impl FnOnce(Vec<&'a Server>) -> F,
    ) -> Footings {
        let (known, unknown): (Vec<&Server>, _) = servers.iter().partition(|it| self.0.contains(&it.container));
        let mut footings = ask(unknown).await;
        footings.extend(known.iter().map(|server| (server.name.clone(), Footing::Whole)));
        self.0 = servers.iter().filter(|it| is_whole(it, &footings)).map(|it| it.container.clone()).collect();
        footings
    }
}

fn is_whole(server: &Server, footings: &Footings) -> bool {
    footings.get(&server.name) == Some(&Footing::Whole)
}

pub struct Traffic {
    pods: Api<Pod>,
    ours: ListParams,
    names: Names,
    /// Gives the credentials with which servers are asked.
    revision: Option<Revision>,
    /// A suspended Tenant gets back the servers that were spared, and loses no more.
    spares: bool,
}

impl Traffic {
    pub(super) fn new(work: &Work) -> Self {
        let spares = !work.tenant.spec.suspend && is_distributed(&work.tenant.spec.pools);
        let revision = work.state.current.as_ref().filter(|_| spares).cloned();
        let ours = labelled(keys::TENANT, &work.names.tenant);
        Self { pods: work.pass.api(), ours, names: work.names.clone(), revision, spares }
    }

    /// Labels the servers.
    pub async fn direct(&self, servers: &[Server], whole: &mut WholeContainers) -> Result<Directed> {
        let now = Timestamp::now();
        let mut searching: Vec<_> = servers.iter().filter(|it| self.spares && is_in_doubt(it, servers, now)).collect();
        let footings = whole.footings(&searching, |unknown| self.ask(unknown)).await;
        searching.retain(|server| !is_whole(server, &footings));
        let pace = searching.iter().map(|server| if server.ready { READY_PACE } else { PACE }).min();
        let mut due = Vec::from_iter(pace.and_then(|pace| now.checked_add(pace).ok()));
        let mut outcome = Ok(());
        for server in servers.iter().filter(|server| !server.terminating) {
            let serving = !self.spares || should_serve(server, servers, &footings, now);
            due.extend(server.settles_at().filter(|_| !serving));
            if serving != server.serving {
                let patch = Patch::Merge(json!({"metadata": {"labels": {keys::SERVING: serving.to_string()}}}));
                let labelled = unless_gone(self.pods.patch_metadata(&server.name, &patch_params(), &patch).await);
                outcome = outcome.and(labelled.map(drop).map_err(failed_to(format!("label pod {}", server.name))));
            }
        }
        outcome
            .map(|()| Directed { due: due.into_iter().min(), searching: searching.first().map(|it| it.name.clone()) })
    }

    async fn ask(&self, mut servers: Vec<&Server>) -> Footings {
        let Some(revision) = &self.revision else { return Footings::new() };
        servers.retain(|server| rollout::agrees(revision, server));
        footing::ask(&servers, revision, &self.names).await
    }

    /// Runs beside a pass, whose calls to MinIO can hang for seconds just when a server is being replaced.
    pub async fn keep_directing(&self, whole: &mut WholeContainers) -> Infallible {
        loop {
            tokio::time::sleep(PACE).await;
            if self.spares
                && let Ok(pods) = self.pods.list(&self.ours).await
            {
                // The pods' change wakes the next pass, which reports any failure.
                self.direct(&servers(&pods.items), whole).await.ok();
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const NOW: Timestamp = Timestamp::constant(1000, 0);

    fn ago(seconds: i64) -> Option<Timestamp> {
        Some(NOW - SignedDuration::from_secs(seconds))
    }

    fn server(ready_for: Option<i64>) -> Server {
        Server {
            launched: true,
            serving: true,
            ready: ready_for.is_some(),
            changed: ago(ready_for.unwrap_or(30)),
            ..Server::default()
        }
    }

    #[test]
    fn a_server_is_spared_until_it_has_settled_and_only_beside_a_settled_peer() {
        let (settled, starting) = (server(Some(100)), server(None));
        let cases = [
            ("starts beside running peers", starting.clone(), settled.clone(), false),
            ("has just become ready", server(Some(15)), settled.clone(), false),
            ("has settled", server(Some(16)), settled.clone(), true),
            ("starts with its peers", starting.clone(), server(Some(2)), true),
            ("settles just after its peers", server(Some(15)), server(Some(17)), true),
            ("is all that is left", server(Some(2)), starting.clone(), true),
            ("starts beside outgoing peers", starting, Server { peers: "old".into(), ..settled }, true),
        ];
        for (case, server, peer, expected) in cases {
            let serves = should_serve(&server, &[server.clone(), peer], &Footings::new(), NOW);
            assert_eq!(serves, expected, "a server that {case}");
        }
    }

    #[test]
    fn after_a_joint_start_only_a_server_that_cannot_write_is_spared_and_only_while_a_peer_may() {
        use Footing::*;
        let peer = Server { name: "peer".into(), ..server(None) };
        let cases = [
            (Some(ReadOnly), Some(Partial), peer.clone(), false),
            (Some(ReadOnly), None, peer.clone(), false),
            (Some(ReadOnly), Some(ReadOnly), peer.clone(), true),
            (Some(ReadOnly), None, Server { launched: false, ..peer.clone() }, true),
            (Some(Partial), Some(Whole), peer.clone(), true),
            (None, Some(Whole), peer, true),
        ];
        for (own, theirs, peer, expected) in cases {
            let all = [server(Some(2)), peer];
            let footings = all.iter().zip([own, theirs]).filter_map(|(it, footing)| Some((it.name.clone(), footing?)));
            assert_eq!(should_serve(&all[0], &all, &footings.collect(), NOW), expected, "{own:?} beside {theirs:?}");
        }
    }

    #[test]
    fn a_missed_answer_changes_nothing() {
        let spared = Server { serving: false, ..server(Some(2)) };
        let all = [spared, Server { name: "peer".into(), container: "first".into(), ..server(Some(2)) }];
        assert!(!should_serve(&all[0], &all, &Footings::new(), NOW));
    }

    #[tokio::test]
    async fn a_whole_server_is_asked_again_only_in_a_new_container() {
        let mut whole = WholeContainers::default();
        let mut footing = async |container: &str, answer: Footing| {
            let server = Server { container: container.into(), ..server(Some(2)) };
            let ask =
                |asked: Vec<&Server>| std::future::ready(asked.iter().map(|it| (it.name.clone(), answer)).collect());
            whole.footings(&[&server], ask).await[&server.name]
        };
        assert_eq!(footing("first", Footing::Partial).await, Footing::Partial);
        assert_eq!(footing("first", Footing::Whole).await, Footing::Whole);
        assert_eq!(footing("first", Footing::ReadOnly).await, Footing::Whole);
        assert_eq!(footing("second", Footing::ReadOnly).await, Footing::ReadOnly);
    }

    #[test]
    fn servers_are_asked_only_shortly_after_a_joint_start() {
        let cases = [
            ("starts", server(None), server(None), true),
            ("has just become ready", server(Some(15)), server(Some(17)), true),
            ("has settled", server(Some(16)), server(Some(17)), false),
            ("is a latecomer", server(None), server(Some(100)), false),
            ("never gets ready", Server { changed: ago(60), ..server(None) }, server(None), false),
        ];
        for (case, server, peer, expected) in cases {
            assert_eq!(is_in_doubt(&server, &[server.clone(), peer], NOW), expected, "a server that {case}");
        }
    }
}
