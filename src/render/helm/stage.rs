//! Gives a chart the dependencies that it lacks. The work is done in a scratch folder, so that
//! nothing is written into the user's folder.

use std::collections::HashSet;
use std::io;
use std::os::unix::fs::symlink;
use std::path::Path;

use super::chart::{Chart, Supply, entries_of};
use crate::manifest::InputError;
use crate::render::output::Obstacle;
use crate::render::remote::RemoteChart;
use crate::render::renderer::Renderer;

/// Builds a copy of `chart` in the folder `stage`, from links to its files, with every dependency
/// in `charts/`.
pub fn assemble(chart: &Chart, stage: &Path, renderer: &Renderer) -> Result<(), Obstacle> {
    let charts = stage.join("charts");
    let refuse = |error| {
        let cause = format!("cannot gather the chart in a temporary folder: {error}");
        InputError::in_file(&chart.source.name, cause)
    };
    link_files(chart, stage).map_err(refuse)?;
    for (position, subchart) in chart.subcharts.iter().enumerate() {
        assemble(subchart, &charts.join(position.to_string()), renderer)?;
    }
    let mut pulled = HashSet::new();
    for it in &chart.dependencies {
        if it.supply == Supply::Remote && pulled.insert((&it.name, &it.version)) {
            let remote = RemoteChart::new(&it.repository, &it.name, &it.version);
            let fetched = renderer.fetch_chart(&remote, it.location.clone())?;
            let link = charts.join(format!("fetched-{}", pulled.len()));
            symlink(fetched.root, link).map_err(refuse)?;
        }
    }
    Ok(())
}

/// Links the chart's files into `stage`, except the unpacked subcharts, which may lack dependencies
/// of their own.
fn link_files(chart: &Chart, stage: &Path) -> io::Result<()> {
    let link =
        |path: &Path, to: &Path| symlink(path, to.join(path.file_name().unwrap_or_default()));
    let charts = stage.join("charts");
    std::fs::create_dir_all(&charts)?;
    for path in entries_of(&chart.folder) {
        if !path.ends_with("charts") {
            link(&path, stage)?;
        }
    }
    for path in entries_of(&chart.folder.join("charts")) {
        if path.is_file() {
            link(&path, &charts)?;
        }
    }
    Ok(())
}
