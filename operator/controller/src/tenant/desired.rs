//! Resolves the spec and its Secrets into the next revision, and makes that the current one once the gates open.

use tenantry_api::tenant::{ROOT_PASSWORD, ROOT_USER, TenantSpec};
use tenantry_api::{Outcome, Reason, keys};
use tenantry_minio::Credentials;

use super::environment::{self, Environment, KMS_KEY};
use super::manifests::secrets::{AUTHORITY_KEY, RETAINED_KMS};
use super::observe::named;
use super::revision::{Inputs, Revision};
use super::state::decode_stored;
use super::tls::authority::Authority;
use super::tls::{self, Material};
use super::{Work, guard};
use crate::runtime::error::Result;
use crate::runtime::pass::Severity;
use crate::runtime::sources::{Source, Sources, secret_data, secret_text};

impl Work<'_> {
    /// Returns whether the current revision is the declared one.
    pub(super) async fn advance(&mut self, spec: &TenantSpec) -> Result<bool> {
        // Renewal must go on while some other change is held or refused.
        self.state.renew_generated_certificate(&self.names, self.pass.now)?;
        let tls = self.resolve_tls(spec).await?;
        self.state.reload_certificates(&tls, &self.names);
        let (environment, generated_root) = self.resolve_environment(spec).await?;
        let settings = &self.pass.context.settings;
        let image = spec.image.as_deref().or(self.state.image_that_ran()).unwrap_or(&settings.default_image).to_owned();
        let cluster_domain = settings.cluster_domain.clone();
        let inputs = Inputs { spec: spec.clone(), image, cluster_domain, environment, generated_root, tls };
        let next = Revision::new(inputs, self.state.current.as_ref(), &self.names, &self.state.key);
        let overridden = &next.inputs.environment.overridden;
        let warned = self.state.current.as_ref().map(|current| &current.inputs.environment.overridden);
        let warning = (!overridden.is_empty() && Some(overridden) != warned).then(|| {
            let names = overridden.iter().map(String::as_str).collect::<Vec<_>>().join(", ");
            format!("fields of the spec override {names}; remove the variables or the fields")
        });
        if self.state.current.as_ref().is_some_and(|current| current.id() == next.id()) {
            (self.state.current, self.state.rejected, self.notes.pending) = (Some(next), None, None);
        } else if let Some(rejected) =
            self.state.rejected.as_ref().filter(|it| next.has_id(&it.id, &self.names, &self.state.key))
        {
            return Err(Reason::RolledBack.because(&rejected.message).into());
        } else if self.tenant.spec.hibernate && self.state.current.is_some() {
            // Nothing could prove the change, so it waits for the servers to wake.
            return Ok(false);
        } else {
            let admission = self.pass_gates(&next).await?;
            self.state.activate(next);
            self.state.update_data(|data| admission.record(data));
            self.notes.pending = None;
            self.helpers.clear();
        }
        if let Some(warning) = warning {
            self.pass.event(Severity::Warning, "VariableOverridden", warning).await;
        }
        Ok(true)
    }

    async fn resolve_tls(&mut self, spec: &TenantSpec) -> Result<Material> {
        let sources = self.pass.sources(tls::sources(spec)).await?;
        let Some(settings) = spec.tls.as_ref().and_then(|tls| tls.generate.as_ref()) else {
            return Ok(tls::resolve(spec, &self.names, &sources, None, self.pass.now)?);
        };
        let (now, request) = (self.pass.now, self.pass.annotation(keys::ROTATE_CA).map(str::to_owned));
        if self.state.authority.is_none() {
            let retained = self.pass.secret(&self.names.child("ca")).await?;
            retained.iter().try_for_each(|secret| self.pass.check_ownership("Secret", &secret.metadata))?;
            self.state.authority = Some(match retained {
                Some(secret) => {
                    let text = secret_text(&secret, AUTHORITY_KEY).unwrap_or_default();
                    let consequence = "which gives a new CA that clients must learn";
                    decode_stored(text, AUTHORITY_KEY, &self.names.child("ca"), consequence)?
                }
                None => Authority::new(&self.names.tenant, request.as_deref(), now)?,
            });
        }
        let proven = self.state.current.as_ref().filter(|_| self.state.probation.is_none());
        if let Some(authority) = &mut self.state.authority {
            let in_force = proven.map(|current| current.inputs.tls.ca.as_str());
            authority.advance(&self.names.tenant, settings, request.as_deref(), in_force, now)?;
            authority.next_step(settings).filter(|due| *due > now).inspect(|due| self.pass.again_at(*due));
        }
        let mut spec = spec.clone();
        if let Some(generate) = spec.tls.as_mut().and_then(|tls| tls.generate.as_mut()) {
            generate.dns_names.extend(self.state.earlier_hosts(&self.names));
        }
        Ok(tls::resolve(&spec, &self.names, &sources, self.state.authority.as_mut(), now)?)
    }

    /// Also says whether the root credentials are the generated ones.
    async fn resolve_environment(&mut self, spec: &TenantSpec) -> Result<(Environment, bool)> {
        let sources = self.pass.sources(environment::sources(spec)).await?;
        let kms_source = spec.kms.as_ref().map(|kms| Source::Secret(kms.secret_key_ref.name.clone()));
        kms_source.iter().try_for_each(|it| sources.all(it).map(drop)).map_err(|it| self.offer_retained_key(it))?;
        let mut environment = Environment::resolve(spec, &sources)?;
        guard::kms(&environment, self.state.binding_data()).map_err(|problem| self.offer_retained_key(problem))?;
        let generated = !environment.names_root();
        if generated {
            let source = Source::Secret(self.names.child("root"));
            let root = self.generated_root(&source).await?;
            environment.set(ROOT_USER, &root.access_key, &source);
            environment.set(ROOT_PASSWORD, &root.secret_key, &source);
        }
        environment.root()?;
        Ok((environment, generated))
    }

    fn offer_retained_key(&self, problem: Outcome) -> Outcome {
        let name = self.names.child(RETAINED_KMS);
        if named(&self.observed.secrets, &name).is_none() {
            return problem;
        }
        problem
            .reason
            .because(format!("{problem}, or set kms.secretKeyRef to the kept copy: {{name: {name}, key: {KMS_KEY}}}"))
    }

    async fn generated_root(&mut self, source: &Source) -> Result<Credentials> {
        let current = self.state.current.as_ref().filter(|current| current.inputs.generated_root);
        let in_force = current.and_then(|current| current.inputs.environment.root().ok());
        let Some(secret) = self.pass.secret(&self.names.child("root")).await? else {
            // Derived, so that every pass arrives at the same pair until it is stored.
            let derive = |part: &str, length| self.state.key.digest(&("root", part), length);
            let new = || Credentials {
                access_key: format!("root-{}", derive("user", 12)),
                secret_key: derive("password", 40),
            };
            return Ok(in_force.unwrap_or_else(new));
        };
        // Replacing the Secret whole is one way to rotate, and loses our marks on it, for a later Tenant too.
        let inherits = self.state.current.is_none() && self.state.binding_data().is_some();
        if in_force.is_none() && (!inherits || self.pass.made(&secret.metadata)) {
            self.pass.check_ownership("Secret", &secret.metadata)?;
        }
        let sources = Sources([(source.clone(), secret_data(secret))].into());
        let read = |key| sources.credential(source, key).map(str::to_owned);
        Ok(Credentials { access_key: read(ROOT_USER)?, secret_key: read(ROOT_PASSWORD)? })
    }
}
