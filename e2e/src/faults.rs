#[derive(clap::Args)]
pub struct Plan {}
pub async fn soak(_: Plan) -> anyhow::Result<()> {
    Ok(())
}
