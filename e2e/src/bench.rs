#[derive(clap::Args)]
pub struct Selection {}
pub async fn run(_: Selection) -> anyhow::Result<()> {
    Ok(())
}
