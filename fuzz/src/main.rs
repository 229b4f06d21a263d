//! Runs libFuzzer on the parser that `TENANTRY_PARSER` names. `cargo dev fuzz` builds and starts it.

#![cfg_attr(feature = "libfuzzer", no_main)]

mod checks;
#[cfg(test)]
mod tests;

use std::sync::LazyLock;

type Check = fn(&[u8]);

/// Each has a folder of first inputs in `seeds`.
const PARSERS: [(&str, Check); 9] = [
    ("drive-list", checks::drive_list),
    ("env-file", checks::env_file),
    ("manifests", checks::manifests),
    ("payload", checks::payload),
    ("pod-overrides", checks::pod_overrides),
    ("policy", checks::policy),
    ("quantity", checks::quantity),
    ("state", checks::state),
    ("template", checks::template),
];

static CHOSEN: LazyLock<Check> = LazyLock::new(|| {
    let wanted = std::env::var("TENANTRY_PARSER").unwrap_or_default();
    PARSERS.into_iter().find_map(|(name, check)| (name == wanted).then_some(check)).unwrap_or_else(|| usage())
});

libfuzzer_sys::fuzz_target!(|input: &[u8]| CHOSEN(input));

fn usage() -> ! {
    eprintln!("run `cargo dev fuzz`, with any of {}", PARSERS.map(|(name, _)| name).join(", "));
    std::process::exit(2)
}

#[cfg(not(feature = "libfuzzer"))]
fn main() {
    usage()
}
