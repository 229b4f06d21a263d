//! The operator's liveness probe.

use crate::prelude::*;

/// This second operator may hold its Lease and read nothing, so it disturbs no other test while it waits.
#[test]
fn a_leader_that_gets_no_work_done_is_restarted() {
    scenario(async |env| {
        let image = operator::pods(env).await?[0]["spec"]["containers"][0]["image"].take();
        let (repository, tag) = text(&image).rsplit_once(':').context("the image has no tag")?;
        let values = format!("image.repository={repository},image.tag={tag}");
        let files = "-s templates/deployment.yaml -s templates/rbac.yaml";
        let all = env.helm(&format!("template tenantry charts/tenantry --set {values} {files}")).read().await?;
        // The chart has no value for this flag, whose default is five minutes.
        let run = all.lines().find(|line| line.trim() == "- run").context("the Deployment has no argument run")?;
        let all = all.replace(run, &format!("{run}\n{}", run.replace("run", "--liveness-timeout=20")));
        let namespaced: Vec<_> = all.split("\n---\n").filter(|object| !object.contains("kind: ClusterRole")).collect();
        env.kubectl("apply -f -").input(namespaced.join("\n---\n")).read().await?;
        let pod = format!("Pod/{}", text(&env.exists("Lease/tenantry").await?["spec"]["holderIdentity"]));
        let container = |pod: &Value| pod["status"]["containerStatuses"][0].clone();
        env.until(&pod, "to be ready at first", |pod| container(pod)["ready"] == true).await?;

        env.event("Unhealthy", "Liveness probe failed: HTTP probe failed with statuscode: 503").await?;
        env.until(&pod, "to be restarted", |pod| container(pod)["restartCount"] == 1).await?;
        let log = env.kubectl(&format!("logs --previous {pod}")).read().await?;
        assert!(log.contains("cannot list resource") && log.contains("queue is stuck"), "{log}");
        env.kubectl("delete deployment tenantry --cascade=foreground").read().await.map(drop)
    });
}
