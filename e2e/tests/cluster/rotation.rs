//! Key rotation with an overlap.

use crate::prelude::*;

const USER: &str = "TenantUser/app";

#[test]
fn a_client_that_rereads_its_secret_never_fails() {
    scenario(async |env| {
        let first = env.stack(ONE, "").await?;
        let writer = Writer::start(env, "app", Duration::from_millis(50), Habit::Steady).await?;
        env.edit(USER, "rotation: {every: 24s, overlap: 21s}").await?;
        eventually("three rotations", async || Ok(env.events("KeyRotated").await?.len() >= 3)).await?;
        let status = env.ready(USER).await?["status"].take();
        assert!(text(&status["lastRotation"]) < text(&status["nextRotation"]) && !status["lastRotation"].is_null());
        env.edit(USER, "rotation: {every: null}").await?;
        assert_eq!(writer.finish().await?.failures, [""; 0]);
        first.until_key_works(false).await
    });
}

#[test]
fn both_pairs_follow_the_users_rights_until_the_old_is_revoked() {
    scenario(async |env| {
        let old = env.stack(ONE, "").await?;
        env.patch(USER, "metadata: {annotations: {tenantry.dev/rotate: now}}").await?;
        env.event("KeyRotated", "works for 1h").await?;
        let new = env.user("app").await?;
        assert!(new.key.access_key != old.key.access_key);
        new.put("assets/key", "1").await?;
        old.put("assets/key", "1").await?;

        env.edit(USER, "buckets: [{name: assets, access: Read}]").await?;
        env.ready(USER).await?;
        for pair in [&old, &new] {
            pair.get("assets/key").await?;
            denied(pair.put("assets/key", "2").await);
        }
        env.edit(USER, "rotation: {overlap: 1s}").await?;
        old.until_key_works(false).await?;
        env.ready(USER).await?;
        env.root("store").await?.mc(&format!("admin user svcacct rm t {}", new.key.access_key)).await?;
        nudge(env, USER).await?;
        env.event("DriftRepaired", "the rotated key").await?;
        new.get("assets/key").await?;

        env.edit(USER, "disabled: true").await?;
        env.ready(USER).await?;
        assert!(new.get("assets/key").await.is_err());
        // This enables the user for a moment, in which the pair must not work.
        env.edit(USER, "policies: [readonly]").await?;
        env.ready(USER).await?;
        assert_eq!(env.root("store").await?.mc_all("admin user svcacct ls t app").await?, [Value::Null; 0]);
        env.edit(USER, "disabled: false").await?;
        new.until_reads("assets/key", "1").await?;
        env.remove(USER).await?;
        new.until_key_works(false).await
    });
}
