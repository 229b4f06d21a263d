//! Which resource holds each name inside a Tenant.

use std::collections::HashMap;

use jiff::Timestamp;
use parking_lot::Mutex;

use super::managed::{Key, Kind};

/// A name in one Tenant.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Claim {
    pub kind: Kind,
    pub tenant: Key,
    pub name: String,
}

/// A resource that holds or wants a name.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Claimant {
    pub claim: Claim,
    pub resource: Key,
    pub created: Timestamp,
    pub holds: bool,
    /// It is valid and not suspended, so it could take the name.
    pub able: bool,
    pub terminating: bool,
}

/// The holder keeps a name. Without one, of those that are able and not terminating, `marked` gets it, else the oldest.
fn winner<'a>(claimants: &'a [Claimant], marked: Option<&Key>) -> Option<&'a Claimant> {
    let running = claimants.iter().filter(|each| each.holds || (each.able && !each.terminating));
    running.min_by_key(|each| (!each.holds, Some(&each.resource) != marked, each.created, &each.resource))
}

#[derive(Default)]
pub struct Claims {
    index: Mutex<Index>,
    /// For each Tenant, the resources whose status says that they hold a name.
    held: Mutex<HashMap<Key, usize>>,
}

/// By Tenant, then by kind and name.
type Index = HashMap<Key, HashMap<(Kind, String), Vec<Claimant>>>;

impl Claims {
    /// Follows one resource from `old` to `new`.
    pub fn update(&self, old: Option<&Claimant>, mut new: Option<Claimant>) {
        for (holder, change) in [(old, -1), (new.as_ref(), 1)] {
            let (mut held, Some(holder)) = (self.held.lock(), holder.filter(|it| it.holds)) else { continue };
            let count = held.remove(&holder.claim.tenant).unwrap_or_default().saturating_add_signed(change);
            held.extend((count > 0).then(|| (holder.claim.tenant.clone(), count)));
        }
        let mut index = self.index.lock();
        if let Some(old) = old {
            let was = remove(&mut index, &old.claim, &old.resource);
            // An election counts at once; the status that records it arrives later.
            if let (Some(was), Some(new)) = (was, &mut new) {
                new.holds |= was.holds && !old.holds && new.claim == old.claim && new.created == old.created;
            }
        }
        if let Some(new) = new {
            let claimants = entry(&mut index, &new.claim);
            claimants.retain(|each| each.resource != new.resource);
            claimants.push(new);
        }
    }

    /// Gives `resource` the name, or says which resource has it. `None` means that the index has not seen it yet.
    pub fn elect(&self, claim: &Claim, resource: &Key, marked: Option<&Key>) -> Option<Result<(), Key>> {
        let mut index = self.index.lock();
        let claimants = index.get_mut(&claim.tenant)?.get_mut(&(claim.kind, claim.name.clone()))?;
        let position = claimants.iter().position(|each| each.resource == *resource)?;
        let winner = winner(claimants, marked)?.resource.clone();
        claimants[position].holds = winner == *resource;
        Some(if winner == *resource { Ok(()) } else { Err(winner) })
    }

    pub fn claimants(&self, claim: &Claim) -> Vec<Claimant> {
        let index = self.index.lock();
        index
            .get(&claim.tenant)
            .and_then(|names| names.get(&(claim.kind, claim.name.clone())))
            .cloned()
            .unwrap_or_default()
    }

    /// How many names are held in a Tenant. Refused resources do not count, or strangers could slow its drift checks.
    pub fn count(&self, tenant: &Key) -> usize {
        self.held.lock().get(tenant).copied().unwrap_or_default()
    }

    /// The claimants of one kind from one namespace.
    pub fn of_namespace(&self, tenant: &Key, kind: Kind, namespace: &str) -> Vec<Claimant> {
        let index = self.index.lock();
        let all = index.get(tenant).into_iter().flat_map(HashMap::values).flatten();
        all.filter(|each| each.claim.kind == kind && *each.resource.namespace == *namespace).cloned().collect()
    }
}

fn entry<'a>(index: &'a mut Index, claim: &Claim) -> &'a mut Vec<Claimant> {
    let names = index.entry(claim.tenant.clone()).or_default();
    names.entry((claim.kind, claim.name.clone())).or_insert_with(|| Vec::with_capacity(1))
}

fn remove(index: &mut Index, claim: &Claim, resource: &Key) -> Option<Claimant> {
    let claimants = entry(index, claim);
    let removed = claimants.iter().position(|each| each.resource == *resource).map(|at| claimants.swap_remove(at));
    if claimants.is_empty() {
        let names = index.get_mut(&claim.tenant)?;
        names.remove(&(claim.kind, claim.name.clone()));
        if names.is_empty() {
            index.remove(&claim.tenant);
        }
    }
    removed
}

#[cfg(test)]
mod tests {
    use super::*;

    fn claimant(name: &str, second: i64) -> Claimant {
        Claimant {
            claim: Claim { kind: Kind::TenantBucket, tenant: Key::new("n", "t"), name: "b".into() },
            resource: Key::new("n", name),
            created: Timestamp::from_second(second).unwrap(),
            holds: false,
            able: true,
            terminating: false,
        }
    }

    #[test]
    fn the_holder_wins_else_the_oldest_that_can() {
        let (old, new) = (claimant("old", 1), claimant("new", 2));
        let cases = [
            (old.clone(), new.clone(), "old"),
            (old.clone(), Claimant { holds: true, terminating: true, ..new.clone() }, "new"),
            (Claimant { terminating: true, ..old.clone() }, new.clone(), "new"),
            (Claimant { able: false, ..old }, new, "new"),
        ];
        for (a, b, expected) in cases {
            assert_eq!(&*winner(&[a, b], None).unwrap().resource.name, expected);
        }
        let restored = [claimant("old", 1), claimant("new", 2)];
        assert_eq!(winner(&restored, Some(&restored[1].resource)), Some(&restored[1]));
    }

    #[test]
    fn an_election_holds_until_its_status_arrives() {
        let (claims, first, rival) = (Claims::default(), claimant("z", 1), claimant("a", 1));
        claims.update(None, Some(first.clone()));
        assert_eq!(claims.elect(&first.claim, &first.resource, None), Some(Ok(())));
        claims.update(Some(&first), Some(first.clone()));
        claims.update(None, Some(rival.clone()));
        assert_eq!(claims.elect(&rival.claim, &rival.resource, None), Some(Err(first.resource.clone())));
        claims.update(Some(&first), None);
        assert_eq!(claims.elect(&rival.claim, &rival.resource, None), Some(Ok(())));
        claims.update(Some(&rival), None);
        assert!(claims.index.lock().is_empty());
    }
}
