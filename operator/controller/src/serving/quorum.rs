//! Asks servers that have just started how many drives they found.

use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use futures::future::join_all;
use tenantry_api::tenant::Pool;
use tenantry_minio::Client;

use crate::connection::DEFAULT_REGION;
use crate::workload::names::Names;
use crate::workload::pod::ServerPod;
use crate::workload::startup::Peers;

/// Short, since a new server's name can still lead to its old address.
const TIMEOUT: Duration = Duration::from_secs(1);

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum DriveQuorum {
    /// A write needs more than half of a pool's drives.
    Read,
    Write,
    AllOnline,
}

/// By pod. A server that gave no answer is absent.
pub type Quorums = BTreeMap<String, DriveQuorum>;

pub async fn ask(servers: &[&ServerPod], peers: &Peers) -> Quorums {
    let ask = async |pod: &String| {
        let endpoint = peers.names.pod_endpoint(pod, peers.https);
        let client = Client::new(&endpoint, peers.root.clone(), DEFAULT_REGION, &peers.ca).ok()?;
        let found = client.drives_found(TIMEOUT).await;
        let found =
            found.inspect_err(|error| tracing::debug!(pod, %error, "a new server did not name its drives")).ok()?;
        Some((pod.clone(), worst_quorum(&found, &peers.pools, &peers.names)?))
    };
    let asked = servers.iter().filter(|server| peers.hashes.get(&server.pool) == Some(&server.peers));
    join_all(asked.map(|server| ask(&server.name))).await.into_iter().flatten().collect()
}

/// The quorum in the worst pool. One that lacks half of a single erasure set counts as [`DriveQuorum::Write`].
fn worst_quorum(found: &BTreeSet<String>, pools: &[Pool], names: &Names) -> Option<DriveQuorum> {
    let in_pool = |pool: &Pool| {
        let pods: BTreeSet<String> = (0..pool.servers).map(|server| names.pod(pool, server)).collect();
        let own = found.iter().filter(|drive| drive.split_once('.').is_some_and(|(pod, _)| pods.contains(pod)));
        match (own.count(), pool.shape().drives() as usize) {
            (found, all) if found >= all => DriveQuorum::AllOnline,
            (found, all) if found * 2 > all => DriveQuorum::Write,
            _ => DriveQuorum::Read,
        }
    };
    pools.iter().map(in_pool).min()
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn a_server_has_the_quorum_of_its_worst_pool() {
        let names = Names { tenant: "store".into(), namespace: "ns".into(), domain: "cluster.local".into() };
        let pool = |name: &str, volumes: u32| {
            let pool = json!({"name": name, "servers": 4, "volumesPerServer": volumes, "storage": {"size": "1Gi"}});
            serde_json::from_value::<Pool>(pool).unwrap()
        };
        let pools = [pool("a", 1), pool("a-1", 2)];
        let cases = [
            ([4, 8], DriveQuorum::AllOnline),
            ([3, 8], DriveQuorum::Write),
            ([4, 5], DriveQuorum::Write),
            ([2, 8], DriveQuorum::Read),
            ([4, 4], DriveQuorum::Read),
        ];
        for (counts, expected) in cases {
            let drives = pools.iter().zip(counts).flat_map(|(pool, count)| (0..count).map(move |drive| (pool, drive)));
            let found = drives.map(|(pool, drive)| {
                format!("{}:9000/export{}/data", names.pod_host(&names.pod(pool, drive % 4)), drive / 4)
            });
            assert_eq!(worst_quorum(&found.collect(), &pools, &names), Some(expected), "{counts:?}");
        }
    }
}
