//! What every part of the plan reads.

use kube::api::ObjectMeta;
use tenantry_runtime::child::{Apply, Child};

use crate::tenant::action::Action;
use crate::tenant::observed::{Observed, named};
use crate::tenant::probed::Probed;

#[derive(Clone, Copy)]
pub struct Facts<'a> {
    pub observed: &'a Observed<'a>,
    pub probed: &'a Probed,
}

impl Facts<'_> {
    /// `None` if `live` is known to be as `child` says.
    pub fn apply(&self, child: Child, live: Option<&ObjectMeta>) -> Option<Action> {
        (!self.observed.is_applied(&child, live)).then(|| Action::Apply(Apply::new(child)))
    }

    pub fn apply_secret(&self, secret: Child) -> Option<Action> {
        let live = named(&self.observed.children.secrets, &secret.name);
        self.apply(secret, live)
    }
}
