//! A user's key pair and its rotation. All of it is stored in the connection Secret, in one write. Pure.

use jiff::Timestamp;
use k8s_openapi::api::core::v1::Secret;
use serde::{Deserialize, Serialize};
use tenantry_api::iam::{ACCESS_KEY_ID, Rotation, SECRET_ACCESS_KEY};
use tenantry_minio::Credentials;
use tenantry_runtime::hash::{Seed, short_digest};
use tenantry_runtime::meta::annotation;

use crate::sources::secret_text;

pub const ANNOTATION: &str = "tenantry.dev/key";

#[derive(Clone, Debug, PartialEq)]
pub struct Keyring {
    pub current: Credentials,
    /// Absent for a key that the user gave.
    history: Option<History>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
struct History {
    issued_at: Timestamp,
    /// The access key before this one.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    previous: Option<String>,
    /// The last value of the annotation that asks for a rotation.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    request: Option<String>,
    /// Tells the generated pair from an edited one. The pair has 160 random bits, so this gives nothing away.
    checksum: String,
}

/// The two access keys that a user's rotations take in turn. MinIO allows 20 characters.
pub fn slots(user: &str) -> [String; 2] {
    ["a", "b"].map(|slot| format!("rk{slot}-{}", short_digest(user, 16)))
}

fn checksum(key: &Credentials) -> String {
    short_digest(&format!("{}\n{}", key.access_key, key.secret_key), 12)
}

impl Keyring {
    pub fn given(current: Credentials) -> Self {
        Self { current, history: None }
    }

    pub fn generate(user: &str, request: Option<String>, now: Timestamp, seed: &Seed) -> Self {
        Self::issue(user.into(), None, request, now, seed)
    }

    fn issue(
        access_key: String,
        previous: Option<String>,
        request: Option<String>,
        now: Timestamp,
        seed: &Seed,
    ) -> Self {
        let current = Credentials { access_key, secret_key: seed.hex(40) };
        // Status holds whole seconds.
        let issued_at = Timestamp::from_second(now.as_second()).unwrap_or(now);
        Self { history: Some(History { issued_at, previous, request, checksum: checksum(&current) }), current }
    }

    /// `None` unless the Secret holds a generated pair, undamaged.
    pub fn read(secret: &Secret) -> Option<Self> {
        let history: History = serde_json::from_str(annotation(&secret.metadata, ANNOTATION)?).ok()?;
        let (access_key, secret_key) =
            (secret_text(secret, ACCESS_KEY_ID)?.into(), secret_text(secret, SECRET_ACCESS_KEY)?.into());
        let current = Credentials { access_key, secret_key };
        (history.checksum == checksum(&current)).then_some(Self { current, history: Some(history) })
    }

    /// The value of [`ANNOTATION`].
    pub fn encode(&self) -> Option<String> {
        serde_json::to_string(self.history.as_ref()?).ok()
    }

    pub fn is_generated(&self) -> bool {
        self.history.is_some()
    }

    pub fn belongs_to(&self, user: &str) -> bool {
        self.current.access_key == user || slots(user).contains(&self.current.access_key)
    }

    pub fn previous(&self) -> Option<&str> {
        self.history.as_ref()?.previous.as_deref()
    }

    pub fn rotated_at(&self) -> Option<Timestamp> {
        self.previous().and(self.history.as_ref()).map(|history| history.issued_at)
    }

    pub fn overlap_end(&self, rotation: &Rotation) -> Option<Timestamp> {
        self.rotated_at()?.checked_add(rotation.overlap.duration()?).ok()
    }

    pub fn next_rotation(&self, rotation: &Rotation) -> Option<Timestamp> {
        self.history.as_ref()?.issued_at.checked_add(rotation.every.as_ref()?.duration()?).ok()
    }

    pub fn is_due(&self, rotation: &Rotation, request: Option<&str>, now: Timestamp) -> bool {
        let asked =
            self.history.as_ref().is_some_and(|history| request.is_some() && request != history.request.as_deref());
        asked || self.next_rotation(rotation).is_some_and(|due| due <= now)
    }

    pub fn next(self, user: &str, request: Option<String>, now: Timestamp, seed: &Seed) -> Self {
        let [a, b] = slots(user);
        let free = if self.current.access_key == a { b } else { a };
        Self::issue(free, Some(self.current.access_key), request, now, seed)
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    fn at(second: i64) -> Timestamp {
        Timestamp::from_second(second).unwrap()
    }

    #[test]
    fn a_connection_secret_of_format_1_gives_its_pair_and_overlap() {
        let secret = crate::formats::secret("app-s3");
        let keyring = Keyring::read(&secret).unwrap();
        assert_eq!((&keyring.current.access_key, keyring.previous()), (&slots("app")[0], Some("app")));
        assert_eq!(keyring.encode().as_deref(), annotation(&secret.metadata, ANNOTATION));
        assert!(!keyring.is_due(&Rotation::default(), Some("1"), keyring.rotated_at().unwrap()));
    }

    #[test]
    fn rotations_take_two_slots_in_turn() {
        let mut keyring = Keyring::generate("app", None, at(0), &Seed([7; 32]));
        let [a, b] = slots("app");
        for (expected, previous) in [(&a, "app"), (&b, &a), (&a, &b)] {
            keyring = keyring.next("app", None, at(0), &Seed([7; 32]));
            assert_eq!((&keyring.current.access_key, keyring.previous()), (expected, Some(previous)));
        }
        assert_eq!(a, "rka-a172cedcae47474b", "stored Secrets depend on this name");
    }

    #[test]
    fn a_rotation_is_due_on_schedule_and_once_for_each_request() {
        let rotation = Rotation { every: Some("1m".into()), overlap: "10s".into() };
        let keyring = Keyring::generate("app", Some("1".into()), at(0), &Seed([7; 32]));
        for (request, now, expected) in
            [(Some("1"), 59, false), (None, 59, false), (Some("2"), 1, true), (None, 60, true)]
        {
            assert_eq!(keyring.is_due(&rotation, request, at(now)), expected);
        }
        assert!(!Keyring::given(keyring.current).is_due(&rotation, Some("2"), at(60)));
    }

    proptest! {
        #[test]
        fn no_rotation_overwrites_the_key_in_use_or_is_repeated_after_a_restart(
            user in "[a-z0-9-]{3,20}", steps in prop::collection::vec((0..90_i64, prop::option::of("[12]")), 1..12),
        ) {
            let rotation = Rotation { every: Some("1m".into()), overlap: "10s".into() };
            let (mut keyring, mut now) = (Keyring::generate(&user, None, at(0), &Seed([7; 32])), 0);
            for (wait, request) in steps {
                now += wait;
                if keyring.is_due(&rotation, request.as_deref(), at(now)) {
                    let old = keyring.current.access_key.clone();
                    keyring = keyring.next(&user, request.clone(), at(now), &Seed([7; 32]));
                    prop_assert!(keyring.current.access_key != old && keyring.previous() == Some(&old));
                }
                let mut secret = Secret::default();
                secret.metadata.annotations = Some([(ANNOTATION.into(), keyring.encode().unwrap())].into());
                let pair = [(ACCESS_KEY_ID, &keyring.current.access_key), (SECRET_ACCESS_KEY, &keyring.current.secret_key)];
                secret.data = Some(pair.map(|(key, text)| (key.into(), k8s_openapi::ByteString(text.clone().into()))).into());
                let stored = Keyring::read(&secret).unwrap();
                prop_assert!(stored == keyring && stored.belongs_to(&user));
                prop_assert!(!stored.is_due(&rotation, request.as_deref(), at(now)));
            }
        }
    }
}
