//! Makes a user in MinIO have exactly the declared keys, policies and groups.

use serde_json::json;
use tenantry_api::common::Ownership;
use tenantry_api::policy::RESERVED_PREFIX;
use tenantry_minio::{Credentials, KeyState, Principal, UserInfo};

use super::keyring::slots;
use super::keys::Keys;
use crate::contents::policy::document;
use crate::contents::rights::Rights;
use crate::contents::site::{Site, difference};
use crate::runtime::error::Result;

pub fn generated_policy(user: &str, ownership: Ownership) -> String {
    let made = if ownership == Ownership::Adopted { "adopted" } else { "user" };
    format!("{RESERVED_PREFIX}{made}-{user}")
}

/// MinIO has no upsert for access keys.
pub async fn replace_access_key(site: &Site<'_>, key: &Credentials) -> Result<()> {
    site.client().remove_access_key(&key.access_key).await?;
    Ok(site.client().add_access_key(&site.name, key).await?)
}

pub struct Account<'a> {
    pub live: Option<UserInfo>,
    pub ownership: Ownership,
    /// `None` while a Secret is at fault. Rights are still narrowed then, and the user can be disabled.
    pub keys: Option<Keys>,
    pub disabled: bool,
    pub rights: &'a Rights,
}

impl Account<'_> {
    pub async fn converge(&self, site: &mut Site<'_>) -> Result<()> {
        let (client, name) = (site.client(), site.name.clone());
        site.intend(&self.keys);
        let generated = generated_policy(&name, self.ownership);
        let mut statements = self.rights.grantable(site, &generated).await?;
        if site.grant.is_some() {
            statements.push(json!({"Effect": "Deny", "Action": ["admin:CreateServiceAccount"]}));
        }
        site.keep_generated_policy(&generated, &document(statements)).await?;
        let live = self.live.clone().unwrap_or_default();
        let policies =
            self.rights.attachable(self.rights.policies.iter().cloned().chain([generated]).collect(), &live.policies);
        // Without its key at hand, a user that is disabled has to stay so.
        let disabled = self.disabled || (self.keys.is_none() && !live.enabled);
        // A disabled user takes no policies, so it is enabled for the moment, under a key that nobody was given.
        let enabling = !disabled || self.live.is_none() || policies != live.policies;
        if enabling && disabled && self.live.is_some() {
            // These would work for that moment. Enabling the user for good puts the current one back.
            for slot in slots(&name) {
                client.remove_access_key(&slot).await?;
            }
        }
        if enabling {
            self.keep_own_key(site, &live, disabled).await?;
        }
        if policies != live.policies {
            client.set_policies(Principal::User(&name), &policies).await?;
            site.changed(difference("policies", &live.policies, &policies));
            site.removed("policy", live.policies.difference(&policies));
        }
        if disabled && (enabling || live.enabled) {
            client.set_user_enabled(&name, false).await?;
            site.changed("the user's status");
        }
        let mut groups = self.rights.attachable(self.rights.groups.clone(), &live.groups);
        groups.extend(site.grant.as_ref().map(|_| crate::contents::strays::GUESTS.to_owned()));
        for group in groups.difference(&live.groups) {
            client.add_members(group, &[&name]).await?;
        }
        for group in live.groups.difference(&groups) {
            client.remove_member(group, &name).await?;
        }
        if groups != live.groups {
            site.changed(difference("groups", &live.groups, &groups));
            site.removed("membership of group", live.groups.difference(&groups));
        }
        if disabled { Ok(()) } else { self.keep_access_keys(site).await }
    }

    async fn keep_own_key(&self, site: &mut Site<'_>, live: &UserInfo, disabled: bool) -> Result<()> {
        let own = match &self.keys {
            None if live.enabled => return Ok(()),
            Some(keys) if keys.current.access_key == site.name && !disabled => keys.current.clone(),
            Some(keys) if keys.outgoing.as_ref() == Some(&site.name) && live.enabled => return Ok(()),
            // A user must have some secret key. This one is derived, so it can be checked but is handed to nobody.
            _ => Credentials {
                access_key: site.name.clone(),
                secret_key: site.connection.key.digest(&("parked", &site.name), 40),
            },
        };
        if !live.enabled || site.client().try_key(&own).await? != KeyState::Works {
            site.client().put_user(&own, true).await?;
            site.changed(match self.live {
                None => "the user",
                Some(UserInfo { enabled: false, .. }) => "the user's status",
                Some(_) => "the user's key",
            });
            match &self.live {
                Some(UserInfo { enabled: true, .. }) => site.removed("the user's", ["earlier secret key"]),
                // MinIO does not tell whether a disabled user's key was this one.
                Some(_) if !disabled => site.removed("status", ["disabled, with any other secret key"]),
                _ => {}
            }
        }
        Ok(())
    }

    /// Rotation uses two fixed access keys in turn, so none can be left behind unknown.
    async fn keep_access_keys(&self, site: &mut Site<'_>) -> Result<()> {
        let Some(Keys { current, outgoing }) = &self.keys else { return Ok(()) };
        for slot in slots(&site.name) {
            if slot == current.access_key {
                if site.client().try_key(current).await? != KeyState::Works {
                    replace_access_key(site, current).await?;
                    site.changed("the rotated key");
                }
            } else if self.live.is_some() && outgoing.as_ref() != Some(&slot) {
                let probe = Credentials { access_key: slot, secret_key: "only asks whether it exists".into() };
                if site.client().try_key(&probe).await? != KeyState::UnknownOrDisabled {
                    site.client().remove_access_key(&probe.access_key).await?;
                    site.changed("the revocation of the old key");
                }
            }
        }
        Ok(())
    }
}
