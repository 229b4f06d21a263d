//! Every parser on input made from its own fragments and from noise. `cargo dev fuzz` runs many more cases.

use k8s_openapi::apimachinery::pkg::api::resource::Quantity;
use proptest::prelude::*;
use serde_json::Value;

use crate::policy::{self, Subject};
use crate::{env_file, template, units};

fn json() -> impl Strategy<Value = Value> {
    let key = "Version|Statement|Effect|Action|NotAction|Resource|NotResource|Condition|Principal|IpAddress|Sid|.?";
    let leaf = prop_oneof![
        r"Allow|Deny|\*|2012-10-17|s3:\*|10\.1\.2\.3/[0-9]{1,2}|.{0,3}".prop_map(Value::from),
        any::<Option<i64>>().prop_map(Value::from),
    ];
    leaf.prop_recursive(4, 24, 5, move |inner| {
        prop_oneof![
            prop::collection::vec(inner.clone(), 0..3).prop_map(Value::from),
            prop::collection::vec((key, inner), 0..5).prop_map(Value::from_iter),
        ]
    })
}

proptest! {
    #[test]
    fn an_env_file_gives_usable_variables_or_one_of_its_lines(
        file in prop::string::bytes_regex(r#"(?s-u:export |K|=|"|'|#|\r|\n| |\xef\xbb\xbf|.){0,30}"#).unwrap(),
    ) {
        match env_file::parse(&file) {
            Ok(all) => prop_assert!(all.iter().all(|(name, value)| env_file::is_variable_name(name) && !value.contains(['\0', '\n']))),
            Err(fault) => prop_assert!(fault.line <= file.split(|byte| *byte == b'\n').count()),
        }
    }

    #[test]
    fn a_quantity_or_span_is_in_range_or_refused(text in r"([0-9]{1,20}|\.|[-+eEm]|[KMGTPE]i?|[dhs]|.){0,6}") {
        prop_assert!(units::bytes(&Quantity(text.clone())).is_none_or(|bytes| i64::try_from(bytes).is_ok()));
        prop_assert!(units::Span(text.clone()).duration().is_none() || text.ends_with(['d', 'h', 'm', 's']));
    }

    #[test]
    fn a_template_refers_only_to_what_it_contains(text in r"(\$\(|\$|\)|A|.){0,20}") {
        prop_assert!(template::references(&text).iter().all(|name| text.contains(&["$(", name, ")"].concat())));
        prop_assert!(template::expand(&text, |_| None).len() <= text.len());
    }

    #[test]
    fn a_damaged_policy_text_is_refused_or_still_denies(at in any::<prop::sample::Index>(), noise in any::<Vec<u8>>()) {
        let mut text = br#"{"Statement": [{"Effect": "Deny", "Action": "s3:*", "Resource": "*"}]}"#.to_vec();
        let at = at.index(text.len());
        text.splice(at..=at, noise.into_iter().take(4));
        if let Ok(normal) = policy::parse(&text, Subject::Identity) {
            prop_assert_eq!(&normal["Statement"][0]["Effect"], "Deny");
        }
    }

    #[test]
    fn a_policy_that_is_taken_is_taken_again_unchanged(part in json(), field in "Action|NotAction|Resource|Condition|Sid", whole: bool) {
        let statement = serde_json::json!({"Statement": {"Effect": "Allow", "Action": "*", field: part}});
        let text = if whole { part } else { statement }.to_string();
        if let Ok(normal) = policy::parse(text.as_bytes(), Subject::Identity) {
            let again = policy::normalize(&normal, Subject::Identity).unwrap();
            prop_assert_eq!((policy::canonical(&again), &again), (policy::canonical(&normal), &normal));
        }
    }
}
