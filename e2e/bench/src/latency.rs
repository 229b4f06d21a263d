//! How long users wait.

use std::time::Instant;

use anyhow::{Result, ensure};
use tenantry_e2e::harness::{Env, FOUR, ONE, eventually, operator};

use crate::bare::Bare;
use crate::report::{mebibytes, row, summary};
use crate::waits::{discard, poll};
use crate::{load, profile};

async fn memory_with_one_tenant(family: &Env, runs: u8) -> Result<()> {
    let mut sizes = Vec::new();
    for run in 0..runs {
        let env = load::fresh(family, &format!("one{run}")).await?;
        env.stack(ONE, "").await?;
        sizes.push(profile::resident()?);
        discard(&env).await?;
    }
    row("Operator memory, one Tenant", &mebibytes(sizes), "");
    Ok(())
}

async fn handover(env: &Env, runs: u8) -> Result<()> {
    let mut times = Vec::new();
    for _ in 0..runs {
        operator::scale(env, 2).await?;
        let (old, started) = (operator::leader(env).await?, Instant::now());
        env.at(operator::NAMESPACE).delete(&format!("Pod/{old}")).await?;
        poll(async || {
            ensure!(![&old, ""].contains(&&*operator::leader(env).await?), "no other replica leads");
            Ok(())
        })
        .await?;
        times.push(started.elapsed());
    }
    row("Leader's pod deleted, to another holding the Lease", &summary(times), "");
    operator::scale(env, 1).await
}

pub async fn contents(env: &Env, runs: u8) -> Result<()> {
    memory_with_one_tenant(env, runs).await?;
    env.stack(ONE, "").await?;
    let (mut created, mut changed) = (Vec::new(), Vec::new());
    env.put_secret("own", &[("AWS_SECRET_ACCESS_KEY", "first-secret")]).await?;
    env.declare("TenantUser/own", "{credentials: {secretName: own}, buckets: [{name: assets, access: Write}]}").await?;
    for run in 0..4 * u32::from(runs) {
        let (name, started) = (format!("new-{run}"), Instant::now());
        env.put(&format!("TenantBucket/{name}"), "{}").await?;
        env.put(&format!("TenantUser/{name}"), &format!("{{buckets: [{{name: {name}, access: ReadWrite}}]}}")).await?;
        poll(async || env.user(&name).await?.put(&format!("{name}/key"), "1").await).await?;
        created.push(started.elapsed());

        let next = env.user("own").await?.with_key("own", &format!("secret-{run}"))?;
        let started = Instant::now();
        env.put_secret("own", &[("AWS_SECRET_ACCESS_KEY", &next.key.secret_key)]).await?;
        poll(async || next.put("assets/key", "1").await).await?;
        changed.push(started.elapsed());
    }
    row("New bucket and user, to first upload", &summary(created), "");
    row("User's Secret edited, to new key working", &summary(changed), "");
    handover(env, runs).await
}

pub async fn lifecycle(family: &Env, runs: u8) -> Result<()> {
    let no_claims = async |env: &Env| {
        poll(async || {
            ensure!(env.names("PVC").await?.is_empty(), "claims remain");
            Ok(())
        })
        .await
    };
    for (servers, spec) in [("1 server", ONE), ("4 servers", FOUR)] {
        let [mut up, mut bare_up, mut down, mut bare_down] = Default::default();
        let note = |times: &mut Vec<_>, started: Instant| times.push(started.elapsed());
        for run in 0..runs {
            let env = family.sibling(&format!("ours{run}")).await?;
            let started = Instant::now();
            env.put("Tenant/store", spec).await?;
            env.put("TenantBucket/assets", "{}").await?;
            env.put("TenantUser/app", "{buckets: [{name: assets, access: ReadWrite}]}").await?;
            poll(async || env.user("app").await?.put("assets/key", "1").await).await?;
            note(&mut up, started);
            env.ready("Tenant/store").await?;
            let (bare, started) = (Bare::copy(&env).await?, Instant::now());
            env.delete("Tenant/store").await?;
            no_claims(&env).await?;
            note(&mut down, started);
            discard(&env).await?;

            let env = family.sibling(&format!("bare{run}")).await?;
            let started = Instant::now();
            bare.start(&env).await?;
            note(&mut bare_up, started);
            eventually("the pods", async || {
                env.kubectl("wait --for condition=Ready pods --all").read().await.map(|_| true)
            })
            .await?;
            let started = Instant::now();
            bare.delete(&env).await?;
            no_claims(&env).await?;
            note(&mut bare_down, started);
            discard(&env).await?;
        }
        row(&format!("Apply to first upload, {servers}"), &summary(up), &summary(bare_up));
        row(&format!("Delete to last PVC gone, {servers}"), &summary(down), &summary(bare_down));
    }
    Ok(())
}
