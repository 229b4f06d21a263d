//! The main job, end to end: manifests in, working S3 out, nothing left after deletion.

use anyhow::{Result, ensure};
use tenantry_e2e::harness::{Env, eventually};
use xtask::paths::checkout;
use xtask::step;

pub async fn run() -> Result<()> {
    let env = Env::create("demo").await?;
    let outcome = show(&env).await;
    if outcome.is_err() {
        eprintln!("{}", env.diagnose().await);
    }
    env.discard().await?;
    outcome
}

async fn show(env: &Env) -> Result<()> {
    step("Applying examples/quickstart");
    env.kubectl("apply -f").arg(checkout("examples/quickstart")).show().await?;
    env.kubectl("wait --for condition=Ready --timeout 5m -f").arg(checkout("examples/quickstart")).read().await?;
    env.kubectl("get tenantry,pvc").show().await?;

    step("Uploading and reading an object with the keys in Secret app-s3");
    let app = env.user("app").await?;
    app.put("assets/hello.txt", "Hello from Tenantry").await?;
    println!("{}/assets/hello.txt: {}", app.endpoint, app.get("assets/hello.txt").await?);

    step("Changing the password in Secret store-root, and nothing else");
    let old = env.root("store").await?;
    env.patch("Secret/store-root", "stringData: {MINIO_ROOT_PASSWORD: a-new-password}").await?;
    let new = env.root("store").await?;
    eventually("the new password", async || Ok(new.get("assets/hello.txt").await.is_ok())).await?;
    let refusal = old.get("assets/hello.txt").await.err();
    ensure!(refusal.is_some(), "the old password still works");
    println!(
        "The new password works. The old one gives {}.",
        refusal.map(|error| error.to_string()).unwrap_or_default()
    );
    env.ready("Tenant/store").await?;
    env.kubectl("events --for tenants.tenantry.dev/store").show().await?;

    step("Deleting the Tenant");
    env.kubectl("delete -f").arg(checkout("examples/quickstart")).show().await?;
    let claims = env.names("PVC").await?;
    ensure!(claims.is_empty(), "{claims:?} remain");
    println!("No PVC remains.");
    Ok(())
}
