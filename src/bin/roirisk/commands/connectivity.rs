//! `roirisk connectivity`

#[derive(clap::Args)]
pub struct Args {}

pub fn run(_: Args) -> anyhow::Result<()> {
    anyhow::bail!("`connectivity` is not built yet")
}
