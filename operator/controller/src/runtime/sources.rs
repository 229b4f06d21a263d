//! Reads users' Secrets and ConfigMaps on demand. Reading one subscribes the pass to it.

use std::collections::BTreeMap;
use std::fmt;

use k8s_openapi::api::core::v1::{ConfigMap, Namespace, Secret};
use kube::Api;
use kube::api::ObjectMeta;
use tenantry_api::{Outcome, Reason};

use super::error::{Result, failed_to};
use super::pass::Pass;
use super::topics::Topic;

pub type Data = BTreeMap<String, Vec<u8>>;

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Source {
    Secret(String),
    ConfigMap(String),
}

impl fmt::Display for Source {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Secret(name) => write!(f, "Secret {name}"),
            Self::ConfigMap(name) => write!(f, "ConfigMap {name}"),
        }
    }
}

/// The contents of those sources that exist.
#[derive(Default)]
pub struct Sources(pub BTreeMap<Source, Data>);

impl Sources {
    pub fn all(&self, source: &Source) -> std::result::Result<&Data, Outcome> {
        self.0.get(source).ok_or_else(|| Reason::SourceNotFound.because(format!("{source} does not exist; create it")))
    }

    pub fn bytes(&self, source: &Source, key: &str) -> std::result::Result<&[u8], Outcome> {
        let missing = || Reason::SourceNotFound.because(format!("{source} has no key {key}; add it"));
        self.all(source)?.get(key).map(Vec::as_slice).ok_or_else(missing)
    }

    pub fn text(&self, source: &Source, key: &str) -> std::result::Result<&str, Outcome> {
        let binary = || Reason::InvalidSource.because(format!("key {key} of {source} is not UTF-8 text; correct it"));
        str::from_utf8(self.bytes(source, key)?).ok().filter(|text| !text.contains('\0')).ok_or_else(binary)
    }

    /// A credential in a key of its own.
    pub fn credential(&self, source: &Source, key: &str) -> std::result::Result<&str, Outcome> {
        self.text(source, key).map(without_newline)
    }
}

/// Drops the line end that `echo` or an editor leaves on a credential.
pub fn without_newline(text: &str) -> &str {
    text.trim_end_matches(['\r', '\n'])
}

/// The text under `key`, if there is any.
pub fn secret_text<'a>(secret: &'a Secret, key: &str) -> Option<&'a str> {
    str::from_utf8(&secret.data.as_ref()?.get(key)?.0).ok()
}

pub fn secret_data(secret: Secret) -> Data {
    secret.data.into_iter().flatten().map(|(key, value)| (key, value.0)).collect()
}

impl Pass {
    pub async fn secret(&mut self, name: &str) -> Result<Option<Secret>> {
        self.depend_on(Topic::Secret(&self.key().beside(name)));
        self.api().get_opt(name).await.map_err(failed_to(format!("read Secret {name}")))
    }

    pub async fn sources(&mut self, wanted: impl IntoIterator<Item = Source>) -> Result<Sources> {
        let mut found = Sources::default();
        let wanted: std::collections::BTreeSet<_> = wanted.into_iter().collect();
        for source in wanted {
            let data = match &source {
                Source::Secret(name) => self.secret(name).await?.map(secret_data),
                Source::ConfigMap(name) => {
                    self.depend_on(Topic::ConfigMap(&self.key().beside(name)));
                    let map =
                        self.api::<ConfigMap>().get_opt(name).await.map_err(failed_to(format!("read {source}")))?;
                    map.map(|map| map.data.into_iter().flatten().map(|(key, text)| (key, text.into_bytes())).collect())
                }
            };
            found.0.extend(data.map(|data| (source, data)));
        }
        Ok(found)
    }

    /// A Role in a namespace can grant this read, so it works without cluster-wide rights too.
    pub async fn namespace(&mut self, name: &str) -> Result<ObjectMeta> {
        self.depend_on(Topic::Namespace(name));
        self.read_namespace(name).await
    }

    pub async fn read_namespace(&self, name: &str) -> Result<ObjectMeta> {
        let namespace = Api::<Namespace>::all(self.context.client.clone()).get_metadata(name).await;
        Ok(namespace.map_err(failed_to(format!("read Namespace {name}")))?.metadata)
    }
}
