//! Which drives one server has found. Health and `info` ask each drive's own server, so they cannot tell.

use std::collections::BTreeSet;
use std::io::Cursor;
use std::time::Duration;

use reqwest::Method;

use crate::{Client, Error, Result, payload};

const OPERATION: &str = "inspect-data";
/// Every drive has this file.
const FOLDER: &str = ".minio.sys";
const FILE: &str = "format.json";

impl Client {
    /// The drives that the answering server uses, each as `host:port/path`.
    pub async fn drives_found(&self, timeout: Duration) -> Result<BTreeSet<String>> {
        let call = self.admin(Method::GET, OPERATION, &[("volume", FOLDER), ("file", FILE)]);
        let drives = drives_in(&call.within(timeout).bytes().await?);
        drives.ok_or_else(|| Error::Failed { operation: OPERATION, cause: "the reply names no drive".into() })
    }
}

/// The reply is `1 | key (32) | sealed ZIP archive`, which has the file once for each drive, under the drive's name.
pub fn drives_in(reply: &[u8]) -> Option<BTreeSet<String>> {
    let (key, sealed) = reply.strip_prefix(&[1])?.split_first_chunk()?;
    let archive = zip::ZipArchive::new(Cursor::new(payload::decrypt_with_key(key, sealed).ok()?)).ok()?;
    let suffix = format!("/{FOLDER}/{FILE}");
    let drives = archive.file_names().filter_map(|name| Some(name.ok()?.strip_suffix(&suffix)?.to_owned()));
    Some(drives.collect::<BTreeSet<_>>()).filter(|drives| !drives.is_empty())
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use zip::write::SimpleFileOptions;

    use super::*;

    fn archive(names: &[&str]) -> Vec<u8> {
        let mut archive = zip::ZipWriter::new(Cursor::new(Vec::new()));
        names.iter().for_each(|name| archive.start_file(name, SimpleFileOptions::default()).unwrap());
        archive.finish().unwrap().into_inner()
    }

    fn reply(archive: &[u8]) -> Vec<u8> {
        [&[1][..], &[7; 32], &payload::encrypt_with_key(&[7; 32], archive).unwrap()].concat()
    }

    const NAMES: [&str; 3] = [
        "cluster.info",
        "a-0.hl:9000/export0/data/.minio.sys/format.json",
        "a-2.hl:9000/export0/.minio.sys/format.json",
    ];

    #[test]
    fn only_copies_of_the_file_count_as_drives() {
        let expected = ["a-0.hl:9000/export0/data", "a-2.hl:9000/export0"].map(String::from);
        assert_eq!(drives_in(&reply(&archive(&NAMES))), Some(expected.into()));
        assert_eq!(drives_in(&reply(&archive(&NAMES[..1]))), None);
    }

    proptest! {
        #[test]
        fn a_cut_reply_is_refused_and_a_damaged_archive_adds_no_drive(at in any::<prop::sample::Index>(), byte in any::<u8>()) {
            let mut archive = archive(&NAMES);
            let whole = reply(&archive);
            prop_assert_eq!(drives_in(&whole[..at.index(whole.len())]), None);
            *at.get_mut(&mut archive) = byte;
            prop_assert!(drives_in(&reply(&archive)).is_none_or(|drives| drives.len() <= 2));
        }
    }
}
