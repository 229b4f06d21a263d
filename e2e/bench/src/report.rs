//! Prints rows of docs/performance.md.

use std::time::Duration;

pub fn row(measure: &str, ours: &str, baseline: &str) {
    println!("| {measure} | {ours} | {baseline} |");
}

/// The median, with the range. `unit` follows the median.
pub fn spread(values: impl IntoIterator<Item = f64>, decimals: usize, unit: &str) -> String {
    let mut values = Vec::from_iter(values);
    values.sort_by(f64::total_cmp);
    let [median, least, most] =
        [values.get(values.len() / 2), values.first(), values.last()].map(|value| value.copied().unwrap_or(f64::NAN));
    format!("{median:.decimals$}{unit} ({least:.decimals$} to {most:.decimals$})")
}

pub fn summary(times: Vec<Duration>) -> String {
    spread(times.iter().map(Duration::as_secs_f64), 2, " s")
}

pub fn mebibytes(sizes: Vec<f64>) -> String {
    spread(sizes, 1, " MiB")
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_figure_is_the_median_with_the_range() {
        assert_eq!(super::spread([9.0, 1.04, 2.0], 1, " s"), "2.0 s (1.0 to 9.0)");
    }
}
