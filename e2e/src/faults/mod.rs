//! The fault test: random edits, rotations and deletions across three Tenants, under faults, while clients write.
//!
//! The seed fixes every choice, and no choice depends on what the cluster does.

mod audit;
mod edits;
mod model;

use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use anyhow::{Context, Result};
use fastrand::Rng;
use rustix::process::{Signal, kill_process};
use serde_json::Value;
use tenantry_minio::Credentials;
use tokio::time::sleep;

use crate::harness::{Env, FOUR, Habit, ONE, Writer, eventually, operator};
use crate::step;

#[derive(clap::Args, Clone, Copy)]
pub struct Plan {
    /// Replays a run [default: random]
    #[arg(long)]
    pub seed: Option<u64>,
    #[arg(long, default_value_t = 300)]
    pub faults: usize,
}

const KMS_KEY: &str = "main:c29hay1rZXktc29hay1rZXktc29hay1rZXktc29hayE=";
const TARGET: &str = "notificationTargets: [{name: hook, webhook: {url: 'http://absent:8080'}}]";

/// One namespace with a Tenant `store`, and what should be true of it.
struct Site {
    env: Env,
    /// The Tenant's spec, as Git has it.
    spec: Value,
    buckets: BTreeMap<String, Value>,
    users: BTreeMap<String, User>,
    /// Each group with its policy of the same name, and the resource that the policy was last given.
    teams: BTreeMap<String, String>,
    /// Buckets that were deleted under `Retain`, each with whether it held a marker then.
    retained: BTreeMap<String, bool>,
    /// Resources that were deleted.
    doomed: BTreeSet<String>,
    /// Names whose cleanup was skipped with reason, because their Tenant went first or they had no finalizer yet.
    excused: BTreeSet<String>,
    /// What clients trusted each time that a rollover was asked for, in PEM.
    replaced_cas: String,
    /// The writer's key each time that a rotation was asked for.
    rotated_keys: Vec<Credentials>,
}

#[derive(Default)]
struct User {
    /// Every secret key that it was given, the one in force last.
    keys: Vec<String>,
    /// It is in the group `staff`.
    on_staff: bool,
}

struct World {
    random: Rng,
    sites: Vec<Site>,
    /// A namespace in which a whole stack comes and goes.
    scratch: Env,
    serial: u32,
    /// Every secret value that was ever in use.
    secrets: BTreeSet<String>,
    /// All that the operator has logged or shown.
    public: String,
}

pub async fn soak(plan: Plan) -> Result<()> {
    let env = Env::create("soak").await?;
    let outcome = run(&env, plan).await;
    if outcome.is_err() {
        eprintln!("{}", env.diagnose().await);
    }
    env.discard().await.and(outcome)
}

pub async fn run(env: &Env, plan: Plan) -> Result<()> {
    let seed = plan.seed.unwrap_or_else(|| fastrand::u64(..));
    let replay = format!("cargo dev soak --seed {seed} --faults {}", plan.faults);
    step(&replay);
    operator::reconfigure("--set logLevel=debug").await?;
    let sealed = format!("deletionPolicy: Retain, kms: {{secretKeyRef: {{name: kms, key: key}}}}, {TARGET}");
    let (mut sites, mut writers) = (Vec::new(), Vec::new());
    for (name, base, more) in [
        ("four", FOUR, "deletionPolicy: Retain"),
        ("sealed", ONE, &sealed),
        ("one", ONE, "monitoring: {enabled: true}"),
    ] {
        let env = env.sibling(name).await?;
        env.put_secret("kms", &[("key", KMS_KEY)]).await?;
        env.stack(base, more).await?;
        env.edit("TenantUser/app", "rotation: {overlap: 5s}").await?;
        env.declare("TenantBucket/copy", "{versioning: Enabled}").await?;
        env.declare("TenantGroup/staff", "{}").await?;
        env.declare("TenantBucket/bucket-0", "{}").await?;
        env.root("store").await?.put("bucket-0/marker", "kept").await?;
        env.remove("TenantBucket/bucket-0").await?;
        let retained = BTreeMap::from([("bucket-0".into(), true)]);
        writers.push(Writer::start(&env, "app", Duration::from_millis(500), Habit::Steady).await?);
        let (spec, (buckets, users, teams, doomed, excused, replaced_cas, rotated_keys)) =
            (env.get("Tenant/store").await?["spec"].take(), Default::default());
        sites.push(Site { env, spec, buckets, users, teams, retained, doomed, excused, replaced_cas, rotated_keys });
    }
    let secrets = BTreeSet::from([KMS_KEY.trim_start_matches("main:").into()]);
    let mut world =
        World { random: Rng::with_seed(seed), sites, scratch: env.clone(), serial: 0, secrets, public: String::new() };
    let outcome = async {
        let mut opened = false;
        for number in 1..=plan.faults {
            let edit = world.edit().await?;
            sleep(Duration::from_millis(world.random.u64(0..3000))).await;
            println!("{number}: {edit}; {}", world.fault().await?);
            // Later edits could undo the opening ones, and so hide that one was ignored.
            if !opened && world.serial as usize >= edits::OPENING.len() {
                opened = true;
                world.settle().await?;
            }
        }
        world.audit(writers).await
    };
    outcome.await.with_context(|| format!("replay with: {replay}"))
}

impl World {
    async fn fault(&mut self) -> Result<String> {
        // Now and then, long enough for calls to time out and for the leader to give up.
        let range = if self.random.u8(0..25) == 0 { 22_000..35_000 } else { 500..4000 };
        let (env, lasting) = (self.scratch.clone(), Duration::from_millis(self.random.u64(range)));
        self.collect().await?;
        match self.random.u8(0..4) {
            0 => operator::kill(&env).await.map(|()| "killed the operator".into()),
            1 => {
                let site = &self.sites[self.random.usize(0..self.sites.len())];
                let pod = format!(
                    "store-main-{}",
                    self.random.u64(0..site.spec["pools"][0]["servers"].as_u64().unwrap_or(1))
                );
                // A grace period of one second ends in SIGKILL, yet the pod's successor waits for its end.
                site.env
                    .kubectl(&format!("delete pod {pod} --grace-period 1 --wait=false --ignore-not-found"))
                    .read()
                    .await?;
                Ok(format!("killed {}/{pod}", site.env.namespace))
            }
            2 => {
                let server = operator::process("kube-apiserver")?;
                kill_process(server, Signal::STOP)?;
                sleep(lasting).await;
                kill_process(server, Signal::CONT)?;
                Ok(format!("paused the API server for {lasting:.1?}"))
            }
            _ => {
                eventually("the operator's address", async || operator::address(&env).await.map(|_| true)).await?;
                let _cut = operator::Cut::new(&operator::address(&env).await?, "--dport 9000").await?;
                let edit = self.edit().await?;
                sleep(lasting).await;
                Ok(format!("cut the operator off from MinIO for {lasting:.1?}, and {edit}"))
            }
        }
    }
}
