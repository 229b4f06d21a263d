//! A revision: one frozen configuration, with the pod templates that were rendered from it.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::{Value, json};
use strum::IntoEnumIterator;
use tenantry_api::common::StringMap;
use tenantry_runtime::hash::HashKey;

use super::defaults::Defaults;
use super::inputs::Inputs;
use super::manifests::pod;
use crate::workload::names::Names;
use crate::workload::pod::{PEERS, TEMPLATE};

impl Inputs {
    fn peers(&self, defaults: &StringMap, names: &Names, key: &HashKey) -> String {
        let compared = |name: &str| name.trim_start_matches('_').starts_with("MINIO_");
        let variables: Vec<_> =
            self.environment.values.iter().chain(defaults).filter(|(name, _)| compared(name)).collect();
        let per_pod: Vec<_> = self.environment.per_pod.iter().filter(|variable| compared(&variable.name)).collect();
        key.digest(&(&self.image, self.pool_arguments(names), variables, per_pod, &self.tls.ca, &self.tls.trusted), 16)
    }

    /// The defaults with which these inputs agree with the servers of `running`. Without any, all restart anyway.
    fn defaults_beside(&self, running: Option<&Revision>, names: &Names, key: &HashKey) -> StringMap {
        let theirs = running.and_then(|running| running.hash(running.templates.keys().next()?, PEERS));
        let variables = |edition: Defaults| edition.variables(&self.spec, &self.environment);
        let agreeing = Defaults::iter().map(variables).find(|it| Some(&*self.peers(it, names, key)) == theirs);
        agreeing.unwrap_or_else(|| variables(Defaults::LATEST))
    }

    fn render(&self, running: Option<&Revision>, names: &Names, key: &HashKey) -> BTreeMap<String, Value> {
        self.render_with(&self.defaults_beside(running, names, key), names, key)
    }

    fn render_with(&self, defaults: &StringMap, names: &Names, key: &HashKey) -> BTreeMap<String, Value> {
        let (peers, config) = (self.peers(defaults, names, key), self.config_secret(names, key));
        let one = |pool| {
            let mut template = pod::server(self, defaults, names, pool, &config);
            template["metadata"]["annotations"][PEERS] = json!(peers);
            template["metadata"]["annotations"][TEMPLATE] = json!(key.digest(&template, 16));
            template
        };
        self.spec.pools.iter().map(|pool| (pool.name.clone(), one(pool))).collect()
    }
}

#[derive(Clone, PartialEq)]
pub struct Revision {
    pub inputs: Inputs,
    pub config_secret: String,
    /// By pool.
    pub templates: BTreeMap<String, Value>,
}

impl Revision {
    /// A pool whose inputs come to the same as in `previous` keeps its stored template, so that a release of the
    /// operator that renders differently restarts nothing.
    pub fn new(inputs: Inputs, previous: Option<&Self>, names: &Names, key: &HashKey) -> Self {
        let mut templates = inputs.render(previous, names, key);
        if let Some(previous) = previous {
            let as_of_today = previous.inputs.render(Some(previous), names, key);
            for (pool, template) in templates.iter_mut().filter(|(pool, new)| as_of_today.get(*pool) == Some(new)) {
                previous.templates.get(pool).inspect(|stored| template.clone_from(stored));
            }
        }
        Self { config_secret: inputs.config_secret(names, key), inputs, templates }
    }

    /// Equal for revisions whose pods are the same.
    pub fn id(&self) -> String {
        self.templates.keys().filter_map(|pool| self.hash(pool, TEMPLATE)).collect()
    }

    /// Whether this is the revision `id`, also where a release with other defaults rendered that.
    pub fn has_id(&self, id: &str, names: &Names, key: &HashKey) -> bool {
        let under = |edition: Defaults| {
            let defaults = edition.variables(&self.inputs.spec, &self.inputs.environment);
            Self { templates: self.inputs.render_with(&defaults, names, key), ..self.clone() }.id()
        };
        self.id() == id || Defaults::iter().any(|edition| under(edition) == id)
    }

    /// The annotation [`PEERS`] or [`TEMPLATE`] of a pool's pods.
    pub fn hash(&self, pool: &str, annotation: &str) -> Option<&str> {
        self.templates.get(pool)?["metadata"]["annotations"][annotation].as_str()
    }

    /// What differs from `old`, by source and never by value.
    pub fn changes_from(&self, old: &Self) -> String {
        let (old, new) = (&old.inputs, &self.inputs);
        let mut by_origin = BTreeMap::<&str, BTreeSet<&str>>::new();
        for (side, other) in [(&new.environment, &old.environment), (&old.environment, &new.environment)] {
            for name in side.values.keys().filter(|name| side.values.get(*name) != other.values.get(*name)) {
                let origin = new.environment.origins.get(name).map_or(side.origin(name), String::as_str);
                by_origin.entry(origin).or_default().insert(name);
            }
        }
        let listed = |(origin, names): (&str, BTreeSet<&str>)| {
            format!("{} from {origin}", names.into_iter().take(5).collect::<Vec<_>>().join(", "))
        };
        let mut changes: Vec<String> = by_origin.into_iter().map(listed).collect();
        let pools = |inputs: &Inputs| inputs.spec.pools.iter().map(|pool| pool.name.clone()).collect::<Vec<_>>();
        let others = [
            (old.image != new.image, format!("the image, now {}", new.image)),
            (pools(old) != pools(new), format!("the pools, now {}", pools(new).join(", "))),
            (!old.tls.can_reload(&new.tls), "TLS or its CAs".into()),
            (old.cluster_domain != new.cluster_domain, "the cluster domain".into()),
        ];
        changes.extend(others.into_iter().filter(|(differs, _)| *differs).map(|(_, what)| what));
        if changes.is_empty() { "the pods' settings".into() } else { changes.join("; ") }
    }
}
