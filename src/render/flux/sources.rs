//! Finds the files behind a `sourceRef`, a `chart` or a `chartRef`.

use super::artifact;
use crate::render::checkout::Tree;
use crate::render::context::{Context, Located};
use crate::render::field::{Decoded, Field};
use crate::render::output::{Obstacle, Output};
use crate::render::remote::{ChartVersion, RemoteChart, RemoteRepository, Revision, is_exact};

/// The name of the source that `flux bootstrap` creates for the repository itself.
const OWN_SOURCE: &str = "flux-system";

/// A reference to a source, with the object that it names.
struct Source<'a> {
    reference: Field<'a>,
    kind: &'a str,
    name: &'a str,
    namespace: Option<String>,
    /// `None` if the inputs do not have it.
    object: Option<Decoded>,
}

/// A chart, and the values files that replace its own.
pub struct ChartSource {
    pub chart: Located,
    pub values_files: Vec<Located>,
}

impl<'a> Source<'a> {
    /// `namespace` is that of the object which holds the reference.
    fn find(
        context: &Context,
        reference: &Field<'a>,
        namespace: Option<&str>,
    ) -> Result<Self, Obstacle> {
        let (kind, name) = (
            reference.get("kind").required()?,
            reference.get("name").required()?,
        );
        let namespace = reference.get("namespace").text()?.or(namespace);
        let found = match name {
            OWN_SOURCE => context
                .objects
                .find(kind, namespace, name, context.viewpoint),
            _ => context.find(kind, namespace, name)?,
        };
        Ok(Self {
            reference: reference.clone(),
            kind,
            name,
            namespace: namespace.map(str::to_owned),
            object: found.map(|it| Decoded::new(&it.document)),
        })
    }

    fn object(&self) -> Result<&Decoded, Obstacle> {
        let Self { kind, name, .. } = self;
        let lack = || {
            self.reference.out_of_reach(format!(
                "the inputs have no {kind} {name} in that namespace"
            ))
        };
        self.object.as_ref().ok_or_else(lack)
    }

    /// The tree that holds a path of this source, and the path within that tree.
    fn tree(&self, context: &Context, path: &str) -> Result<(Tree, String), Obstacle> {
        let own = &context.checkout.tree;
        let is_here = |tree: &Tree| tree.has(path);
        let Self { kind, name, .. } = *self;
        let is_git = kind == "GitRepository";
        // The URL of a source that is absent cannot be compared with the checkout's remotes.
        let is_guessed = self.object.is_none() && is_git && !context.checkout.has_remotes();
        if is_git && name == OWN_SOURCE || is_guessed && is_here(own) {
            return Ok((own.clone(), path.to_owned()));
        }
        // CI pushes some folder of the repository as this artifact, and the cluster lies within
        // that.
        let homes = context.viewpoint.position.home.ancestors();
        let folders = homes.take_while(|it| name == OWN_SOURCE && it.starts_with(&own.root));
        if let Some(pushed) = folders
            .filter(|it| it.join(path.trim_start_matches('/')).exists())
            .last()
        {
            let root = pushed.to_owned();
            return Ok((Tree { root, ..*own }, path.to_owned()));
        }
        if self.object.is_none() && is_guessed {
            let cause =
                format!("the inputs lack its {kind} {name}, and {path} does not exist here");
            return Err(self.reference.out_of_reach(cause));
        }
        match kind {
            "GitRepository" => {
                let spec = self.object()?.get("spec");
                let repository = RemoteRepository {
                    url: spec.get("url").required()?.to_owned(),
                    revision: revision(&spec.get("ref"))?,
                };
                let tree = context.repository(&repository, &self.reference, is_here)?;
                Ok((tree, path.to_owned()))
            }
            "ExternalArtifact" => {
                let origin = artifact::origin_of(&self.object()?.get("spec"), name, path);
                let cause = "its ExternalArtifact is not a plain copy of one folder";
                let (reference, path) = origin.ok_or_else(|| self.reference.out_of_reach(cause))?;
                Source::find(context, &reference, self.namespace.as_deref())?.tree(context, &path)
            }
            _ => {
                let cause =
                    format!("its source is {kind} {name}, which neither git nor helm can fetch");
                Err(self.reference.out_of_reach(cause))
            }
        }
    }
}

/// The folder that a Kustomization deploys, and its source's `spec.ignore`.
pub fn folder(
    context: &Context,
    spec: &Field,
    output: &mut Output,
) -> Result<(Located, Option<String>), Obstacle> {
    let source = Source::find(context, &spec.get("sourceRef"), context.namespace)?;
    let field = spec.get("path");
    let (tree, path) = source.tree(context, field.text()?.unwrap_or("."))?;
    let folder = context.locate(tree, &path, &field, output)?;
    if !folder.path.is_dir() {
        return Err(field.error(format!("{path} is not a folder")));
    }
    let ignore = source
        .object
        .as_ref()
        .and_then(|it| it.get("spec.ignore").value.as_str());
    Ok((folder, ignore.map(str::to_owned)))
}

/// The chart of a HelmRelease.
pub fn chart(
    context: &Context,
    spec: &Field,
    output: &mut Output,
) -> Result<ChartSource, Obstacle> {
    let reference = spec.get("chartRef");
    if !reference.is_set() {
        return chart_of_template(context, &spec.get("chart.spec"), context.namespace, output);
    }
    let source = Source::find(context, &reference, context.namespace)?;
    let chart = match source.kind {
        "HelmChart" => {
            let template = source.object()?.get("spec");
            return chart_of_template(context, &template, source.namespace.as_deref(), output);
        }
        "OCIRepository" => {
            let remote = chart_in_registry(&source.object()?.get("spec"))?;
            Located::whole(
                context
                    .renderer
                    .fetch_chart(&remote, reference.location())?,
            )
        }
        _ => {
            let (tree, path) = source.tree(context, ".")?;
            context.locate(tree, &path, &reference, output)?
        }
    };
    Ok(ChartSource {
        chart,
        values_files: Vec::new(),
    })
}

/// `template` is the `spec` of a HelmChart, or the same within a HelmRelease.
fn chart_of_template(
    context: &Context,
    template: &Field,
    namespace: Option<&str>,
    output: &mut Output,
) -> Result<ChartSource, Obstacle> {
    let field = template.get("chart");
    let name = field.required()?;
    let source = Source::find(context, &template.get("sourceRef"), namespace)?;
    let chart = if source.kind == "HelmRepository" {
        let spec = source.object()?.get("spec");
        let range = template.get("version").text()?.unwrap_or("*");
        let remote = RemoteChart {
            is_plain_http: spec.get("insecure").is_true(),
            ..RemoteChart::new(spec.get("url").required()?, name, range)
        };
        Located::whole(context.renderer.fetch_chart(&remote, field.location())?)
    } else {
        let (tree, path) = source.tree(context, name)?;
        context.locate(tree, &path, &field, output)?
    };

    let mut values_files = Vec::new();
    for file in template.get("valuesFiles").items()? {
        let (tree, path) = (chart.tree.clone(), file.required()?);
        match tree.resolve(&tree.root, path) {
            Ok(path) => values_files.push(Located { tree, path }),
            Err(_) if template.get("ignoreMissingValuesFiles").is_true() => {}
            Err(cause) => return Err(file.error(cause)),
        }
    }
    Ok(ChartSource {
        chart,
        values_files,
    })
}

fn chart_in_registry(spec: &Field) -> Result<RemoteChart, Obstacle> {
    let text = |key| Ok::<_, Obstacle>(spec.get("ref").get(key).text()?.map(str::to_owned));
    let version = match (text("digest")?, text("semver")?, text("tag")?) {
        (Some(digest), ..) => ChartVersion::Digest(digest),
        (_, Some(range), _) => ChartVersion::Range(range),
        (.., tag) => {
            // A tag cannot hold a plus sign, so helm writes an underscore for it.
            let version = tag.unwrap_or_else(|| "latest".to_owned()).replace('_', "+");
            if !is_exact(&version) {
                let cause =
                    format!("helm pulls a chart only by a version or a digest, not by {version}");
                return Err(spec.get("ref.tag").out_of_reach(cause));
            }
            ChartVersion::Range(version)
        }
    };
    Ok(RemoteChart {
        version,
        is_plain_http: spec.get("insecure").is_true(),
        ..RemoteChart::new(spec.get("url").required()?, "", "")
    })
}

/// The revision that a GitRepository's `spec.ref` selects. The first field that is set decides.
fn revision(reference: &Field) -> Result<Revision, Obstacle> {
    let forms = [
        ("commit", ""),
        ("name", ""),
        ("semver", ""),
        ("tag", "refs/tags/"),
        ("branch", "refs/heads/"),
    ];
    for (key, prefix) in forms {
        match reference.get(key).text()? {
            Some(range) if key == "semver" => return Ok(Revision::Range(range.to_owned())),
            Some(name) => return Ok(Revision::Any(format!("{prefix}{name}"))),
            None => {}
        }
    }
    Ok(Revision::Any("refs/heads/master".to_owned()))
}
