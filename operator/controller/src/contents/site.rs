//! One pass's place of work: a Tenant that serves, and a name in it.

use std::collections::BTreeSet;
use std::hash::Hash;
use std::sync::Arc;

use serde_json::{Value, json};
use tenantry_api::common::Ownership;
use tenantry_api::policy::canonical;
use tenantry_api::tenant::Grant;
use tenantry_api::{Reason, Tenant};
use tenantry_minio::Client;

use super::changes::{Cause, Changes};
use super::mark::{self, Mark};
use super::user::keyring::Keyring;
use super::{Content, finalizer};
use crate::runtime::connection::{Connection, Reach};
use crate::runtime::error::{Error, Result};
use crate::runtime::hash::fingerprint;
use crate::runtime::managed::Key;
use crate::runtime::pass::Pass;
use crate::runtime::topics::Topic;

/// Kept in memory between passes.
#[derive(Default)]
pub struct Notes {
    /// What the last good pass was asked for, which tells drift from a declared change.
    intent: Option<u64>,
    /// A document together with what MinIO made of it, where the two differ. Without this it would be written for ever.
    echo: Option<u64>,
    /// The replication credentials that MinIO was last given, which it never shows.
    pub sent: Option<u64>,
    pub keyring: Option<Box<Keyring>>,
}

pub struct Site<'a> {
    pub pass: &'a mut Pass,
    pub host: Key,
    pub tenant: Arc<Tenant>,
    pub connection: Arc<Connection>,
    pub grant: Option<Grant>,
    /// The name in MinIO.
    pub name: String,
    pub notes: Notes,
    /// A resource that this one refers to is still queued for its first pass.
    pub early: bool,
    /// The bucket had vanished. Its settings went with it, which is no drift.
    pub vanished: bool,
    intent: u64,
    /// As it was read before the name was settled.
    pub mark: Option<Mark>,
    changes: Changes,
}

pub fn connect(pass: &mut Pass, tenant: &Key) -> Result<Arc<Connection>> {
    pass.depend_on(Topic::Connection(tenant));
    match pass.context.connections.get(tenant) {
        Reach::Up(connection) => Ok(connection),
        Reach::Down => {
            Err(Reason::TenantUnavailable.because(format!("Tenant {tenant} is not serving; see its conditions")).into())
        }
        Reach::Unknown => Err(Error::Stale),
    }
}

/// Follows a removal. It fails until MinIO can no longer undo one, so that the pass repeats it.
pub fn confirm_removal(pass: &mut Pass, tenant: &Key, waiting: Reason) -> Result<()> {
    let Some(time) = connect(pass, tenant)?.unsteady_until(pass.now) else { return Ok(()) };
    pass.again_at(time);
    let message = format!("servers of Tenant {tenant} have just restarted, so the cleanup is repeated in a moment");
    Err(waiting.because(message).into())
}

impl<'a> Site<'a> {
    pub fn open(pass: &'a mut Pass, object: &impl Content, tenant: Arc<Tenant>, grant: Option<Grant>) -> Result<Self> {
        let (host, name) = (object.tenant_key(), object.claimed_name().unwrap_or_default());
        let (connection, notes) = (connect(pass, &host)?, pass.take_notes());
        Ok(Self {
            pass,
            host,
            tenant,
            connection,
            grant,
            name,
            notes,
            early: false,
            vanished: false,
            intent: 0,
            mark: None,
            changes: Changes::default(),
        })
    }

    pub fn client(&self) -> Client {
        self.connection.client.clone()
    }

    /// Notes an input that is not in the spec, such as a Secret's value.
    pub fn intend(&mut self, input: &impl Hash) {
        self.intent = fingerprint(&(self.intent, fingerprint(input)));
    }

    /// Notes a write to MinIO.
    pub fn changed(&mut self, what: impl Into<String>) {
        self.changes.set.push(what.into());
    }

    /// Notes what a write took out of MinIO, each as `<kind> <item>`.
    pub fn removed(&mut self, kind: &str, items: impl IntoIterator<Item = impl std::fmt::Display>) {
        self.changes.removed.extend(items.into_iter().map(|item| format!("{kind} {item}")));
    }

    /// Notes the statements of `old` that `new` lacks.
    pub fn removed_statements(&mut self, old: Option<&Value>, new: Option<&Value>) {
        let statements =
            |document: Option<&Value>| document.and_then(|it| it["Statement"].as_array().cloned()).unwrap_or_default();
        let meaning = |statement: &Value| canonical(&json!({"Statement": statement}));
        let kept: Vec<_> = statements(new).iter().map(meaning).collect();
        self.removed("statement", statements(old).iter().filter(|it| !kept.contains(&meaning(it))));
    }

    pub async fn report_changes(&mut self, held_before: bool, was_ready: bool, complete: bool) {
        let drifted = was_ready && !self.vanished && self.notes.intent.is_none_or(|before| before == self.intent);
        if complete {
            self.notes.intent = Some(self.intent);
        }
        let cause = match (held_before, drifted) {
            (false, _) => Cause::First,
            (true, false) => Cause::Edit,
            (true, true) => Cause::Drift,
        };
        if cause == Cause::Drift && !self.changes.set.is_empty() {
            self.pass.context.metrics.repaired(self.pass.kind());
        }
        for (severity, reason, note) in self.changes.events(cause) {
            self.pass.event(severity, reason, note).await;
        }
    }

    /// Settles who made a group or policy.
    pub async fn take_name<K: Content>(&mut self, object: &K, status: &mut K::Status, exists: bool) -> Result<()> {
        let stored = K::holding(status).ownership;
        let retains = !object.deletes(Some(Ownership::Created), self.grant.as_ref());
        // A resource that retains too may be the same one, restored without status.
        let mark = self.mark.clone().map(|mark| Mark { retained: mark.retained && !retains, ..mark });
        let ownership = mark::ownership(*stored, mark.as_ref(), exists);
        // A withdrawn share must find a guest's group, whatever happens to the rest of this pass.
        if stored.replace(ownership).is_none() && self.grant.is_some() {
            self.pass.save_status(status).await?;
        }
        finalizer::set(self.pass, object.deletes(Some(ownership), self.grant.as_ref())).await?;
        self.keep_mark(ownership, retains, None).await
    }

    /// Call it before creating anything, or a crash would turn the creation into an adoption.
    pub async fn keep_mark(&mut self, ownership: Ownership, retained: bool, secret_name: Option<String>) -> Result<()> {
        let (tenant, resource) = (self.host.to_string(), self.pass.key().to_string());
        let mark = Mark { tenant, resource, adopted: ownership == Ownership::Adopted, retained, secret_name };
        if self.mark.as_ref() != Some(&mark) {
            mark.write(&self.client(), self.pass.kind(), &self.name).await?;
        }
        Ok(())
    }

    /// Follows a removal, once MinIO can no longer undo that.
    pub async fn remove_mark(&mut self, waiting: Reason) -> Result<()> {
        confirm_removal(self.pass, &self.host, waiting)?;
        Mark::remove(&self.client(), self.pass.kind(), &self.name).await
    }

    pub fn same_document(&self, live: Option<&Value>, wanted: Option<&Value>) -> bool {
        let pair = (live.map(canonical), wanted.map(canonical));
        pair.0 == pair.1 || self.notes.echo == Some(fingerprint(&pair))
    }

    /// Remembers how MinIO stored a document that a person wrote.
    pub fn note_echo(&mut self, stored: Option<&Value>, wanted: &Value) {
        self.notes.echo = Some(fingerprint(&(stored.map(canonical), Some(canonical(wanted)))));
    }

    /// Writes one of the operator's own policies if it differs.
    pub async fn keep_generated_policy(&mut self, name: &str, document: &Value) -> Result<()> {
        self.intend(document);
        if !self.same_document(stored_policy(&self.client(), name).await?.as_ref(), Some(document)) {
            self.client().put_policy(name, document).await?;
            self.changed("the bucket access");
        }
        Ok(())
    }
}

impl Drop for Site<'_> {
    fn drop(&mut self) {
        self.pass.keep_notes(std::mem::take(&mut self.notes));
    }
}

/// A document that MinIO stored unreadably reads as an empty one, so that it is replaced.
pub async fn stored_policy(client: &Client, name: &str) -> Result<Option<Value>> {
    // Twice, since a passing fault has the same code.
    for _ in 0..2 {
        match client.policy(name).await {
            Err(error) if error.code() == "InternalError" => {}
            other => return Ok(other?),
        }
    }
    Ok(Some(Value::Null))
}

pub fn mark_created(ownership: &mut Option<Ownership>) {
    if *ownership != Some(Ownership::Adopted) {
        *ownership = Some(Ownership::Created);
    }
}

/// How two sets differ, for an Event.
pub fn difference(what: &str, live: &BTreeSet<String>, wanted: &BTreeSet<String>) -> String {
    let added = wanted.difference(live).map(|name| format!("+{name}"));
    let changes: Vec<_> = added.chain(live.difference(wanted).map(|name| format!("-{name}"))).collect();
    format!("the {what} ({})", changes.join(" "))
}
