//! Which resource holds each name inside a Tenant.

use std::collections::HashMap;

use jiff::Timestamp;
use parking_lot::Mutex;

use tenantry_runtime::{Dependency, NamespacedName};

/// A name in one Tenant.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct MinioName {
    pub kind: &'static str,
    pub tenant: NamespacedName,
    pub name: String,
}

impl MinioName {
    /// Changes with the set of resources that want this name.
    pub fn dependency(&self) -> Dependency {
        Dependency::on("name in MinIO", self)
    }
}

/// A resource that holds or wants a name.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Candidate {
    pub wanted: MinioName,
    pub resource: NamespacedName,
    pub created: Timestamp,
    pub holds: bool,
    /// It is valid and not suspended, so it could take the name.
    pub eligible: bool,
    pub terminating: bool,
}

/// The holder keeps a name. Without one, of those that are eligible and not terminating, `marked` gets it, else the oldest.
fn winner<'a>(candidates: &'a [Candidate], marked: Option<&NamespacedName>) -> Option<&'a Candidate> {
    let running = candidates.iter().filter(|each| each.holds || (each.eligible && !each.terminating));
    running.min_by_key(|each| (!each.holds, Some(&each.resource) != marked, each.created, &each.resource))
}

#[derive(Default)]
pub struct NameOwners {
    index: Mutex<Index>,
    /// For each Tenant, the resources whose status says that they hold a name.
    held: Mutex<HashMap<NamespacedName, usize>>,
}

/// By Tenant, then by kind and name.
type Index = HashMap<NamespacedName, HashMap<(&'static str, String), Vec<Candidate>>>;

impl NameOwners {
    /// Follows one resource from `old` to `new`.
    pub fn update(&self, old: Option<&Candidate>, mut new: Option<Candidate>) {
        for (holder, change) in [(old, -1), (new.as_ref(), 1)] {
            let (mut held, Some(holder)) = (self.held.lock(), holder.filter(|it| it.holds)) else { continue };
            let count = held.remove(&holder.wanted.tenant).unwrap_or_default().saturating_add_signed(change);
            held.extend((count > 0).then(|| (holder.wanted.tenant.clone(), count)));
        }
        let mut index = self.index.lock();
        if let Some(old) = old {
            let was = remove(&mut index, &old.wanted, &old.resource);
            // An acquisition counts at once; the status that records it arrives later.
            if let (Some(was), Some(new)) = (was, &mut new) {
                new.holds |= was.holds && !old.holds && new.wanted == old.wanted && new.created == old.created;
            }
        }
        if let Some(new) = new {
            let candidates = entry(&mut index, &new.wanted);
            candidates.retain(|each| each.resource != new.resource);
            candidates.push(new);
        }
    }

    /// Gives `resource` the name, or says which resource has it. `None` means that the index has not seen it yet.
    pub fn acquire(
        &self,
        wanted: &MinioName,
        resource: &NamespacedName,
        marked: Option<&NamespacedName>,
    ) -> Option<Result<(), NamespacedName>> {
        let mut index = self.index.lock();
        let candidates = index.get_mut(&wanted.tenant)?.get_mut(&(wanted.kind, wanted.name.clone()))?;
        let position = candidates.iter().position(|each| each.resource == *resource)?;
        let winner = winner(candidates, marked)?.resource.clone();
        candidates[position].holds = winner == *resource;
        Some(if winner == *resource { Ok(()) } else { Err(winner) })
    }

    pub fn candidates(&self, wanted: &MinioName) -> Vec<Candidate> {
        let index = self.index.lock();
        index
            .get(&wanted.tenant)
            .and_then(|names| names.get(&(wanted.kind, wanted.name.clone())))
            .cloned()
            .unwrap_or_default()
    }

    /// How many names are held in a Tenant. Refused resources do not count, or strangers could slow its drift checks.
    pub fn count(&self, tenant: &NamespacedName) -> usize {
        self.held.lock().get(tenant).copied().unwrap_or_default()
    }

    /// The candidates of one kind from one namespace.
    pub fn of_namespace(&self, tenant: &NamespacedName, kind: &'static str, namespace: &str) -> Vec<Candidate> {
        let index = self.index.lock();
        let all = index.get(tenant).into_iter().flat_map(HashMap::values).flatten();
        all.filter(|each| each.wanted.kind == kind && *each.resource.namespace == *namespace).cloned().collect()
    }
}

fn entry<'a>(index: &'a mut Index, wanted: &MinioName) -> &'a mut Vec<Candidate> {
    let names = index.entry(wanted.tenant.clone()).or_default();
    names.entry((wanted.kind, wanted.name.clone())).or_insert_with(|| Vec::with_capacity(1))
}

fn remove(index: &mut Index, wanted: &MinioName, resource: &NamespacedName) -> Option<Candidate> {
    let candidates = entry(index, wanted);
    let removed = candidates.iter().position(|each| each.resource == *resource).map(|at| candidates.swap_remove(at));
    if candidates.is_empty() {
        let names = index.get_mut(&wanted.tenant)?;
        names.remove(&(wanted.kind, wanted.name.clone()));
        if names.is_empty() {
            index.remove(&wanted.tenant);
        }
    }
    removed
}

#[cfg(test)]
mod tests {
    use super::*;

    fn candidate(name: &str, second: i64) -> Candidate {
        Candidate {
            wanted: MinioName { kind: "TenantBucket", tenant: NamespacedName::new("n", "t"), name: "b".into() },
            resource: NamespacedName::new("n", name),
            created: Timestamp::from_second(second).unwrap(),
            holds: false,
            eligible: true,
            terminating: false,
        }
    }

    #[test]
    fn the_holder_wins_else_the_oldest_that_can() {
        let (old, new) = (candidate("old", 1), candidate("new", 2));
        let cases = [
            (old.clone(), new.clone(), "old"),
            (old.clone(), Candidate { holds: true, terminating: true, ..new.clone() }, "new"),
            (Candidate { terminating: true, ..old.clone() }, new.clone(), "new"),
            (Candidate { eligible: false, ..old }, new, "new"),
        ];
        for (a, b, expected) in cases {
            assert_eq!(&*winner(&[a, b], None).unwrap().resource.name, expected);
        }
        let restored = [candidate("old", 1), candidate("new", 2)];
        assert_eq!(winner(&restored, Some(&restored[1].resource)), Some(&restored[1]));
    }

    #[test]
    fn an_acquisition_holds_until_its_status_arrives() {
        let (owners, first, rival) = (NameOwners::default(), candidate("z", 1), candidate("a", 1));
        owners.update(None, Some(first.clone()));
        assert_eq!(owners.acquire(&first.wanted, &first.resource, None), Some(Ok(())));
        owners.update(Some(&first), Some(first.clone()));
        owners.update(None, Some(rival.clone()));
        assert_eq!(owners.acquire(&rival.wanted, &rival.resource, None), Some(Err(first.resource.clone())));
        owners.update(Some(&first), None);
        assert_eq!(owners.acquire(&rival.wanted, &rival.resource, None), Some(Ok(())));
        owners.update(Some(&rival), None);
        assert!(owners.index.lock().is_empty());
    }
}
