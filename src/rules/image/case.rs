//! What the `image` rules read.

use std::collections::HashMap;
use std::fmt;

use crate::model::findings::{Reporter, Violation};
use crate::model::json::{Path, Text};
use crate::model::views::{Container, Image, Pod};
use crate::model::words::clip;
use crate::policy::spec::PolicySpec;
use crate::rules::built_in::BuiltInRule;
use crate::rules::input::Pins;

/// A rule of the `image` family.
pub type BuiltIn = BuiltInRule<fn(&Case, &mut Reporter)>;

/// A pod or pod template whose images are checked.
pub struct Case<'a> {
    pub spec: &'a PolicySpec,
    pub pod: Pod<'a>,
    /// The pins that were left out of the pod.
    pub pins: Option<&'a Pins>,
    /// The position of each image volume, with its name and its image.
    volumes: Vec<(usize, Text<'a>, Text<'a>)>,
}

/// One use of an image, by a container or an image volume.
pub struct Used<'a> {
    pub image: Image<'a>,
    pub written: &'a str,
    pub user: User<'a>,
}

/// What uses an image.
pub enum User<'a> {
    Container(Container<'a>),
    Volume { index: usize, name: &'a str },
}

impl<'a> Case<'a> {
    /// Prepares a pod for the `image` rules by finding its image volumes.
    pub fn of(pod: Pod<'a>, spec: &'a PolicySpec, pins: Option<&'a Pins>) -> Self {
        let volumes = pod.spec.volumes.iter().enumerate();
        let with_image = volumes.filter_map(|(index, volume)| {
            let image = volume.image()?;
            Some((index, volume.name(), image))
        });
        Self {
            spec,
            pod,
            pins,
            volumes: with_image.collect(),
        }
    }

    /// The images of all containers and image volumes. Blank images are skipped: a template may
    /// leave an image for a trigger or a patch to set, and the API server refuses a pod with a
    /// blank image.
    pub fn images(&self) -> impl Iterator<Item = Used<'_>> {
        let containers = self.pod.containers();
        let in_containers = containers.map(|it| (&*it.spec.image, User::Container(it)));
        let volumes = self.volumes.iter();
        let in_volumes = volumes.map(|(index, name, image)| {
            (
                &**image,
                User::Volume {
                    index: *index,
                    name,
                },
            )
        });
        let all = in_containers.chain(in_volumes);
        let named = all.filter(|(written, _)| !written.trim().is_empty());
        named.map(|(written, user)| Used {
            image: Image::parse(written),
            written,
            user,
        })
    }

    /// Reports a violation for one use of an image. `fault` completes the message, as in
    /// `container "app" uses the image "nginx", {fault}`.
    pub fn add<'r>(
        &self,
        report: &'r mut Reporter,
        used: &Used,
        fault: &str,
        fix: impl Into<String>,
    ) -> &'r mut Violation {
        let Used { written, user, .. } = used;
        let path = self.path_of(used);
        let message = format!("{user} uses the image {:?}, {fault}", clip(written, 300));
        let violation = report.add(path, message, fix);
        violation.image = Some((*written).to_owned());
        violation.identity(format!("{user} {written}"))
    }

    /// The digest that Plimsoll has written for an image, and that was left out of the pod.
    pub fn pin_of(&self, used: &Used) -> Option<&'a String> {
        self.pins?
            .get(&(used.user.to_string(), used.written.to_owned()))
    }

    /// The field that names an image.
    pub fn path_of(&self, used: &Used) -> Path {
        match used.user {
            User::Container(container) => container.path("image"),
            User::Volume { index, .. } => {
                let volume = self.pod.path("spec.volumes").index(index);
                volume.join("image.reference")
            }
        }
    }

    /// Each image, by the title of its user, which stays the same in an update.
    pub fn images_by_user(&self) -> HashMap<String, Used<'_>> {
        self.images().map(|it| (it.user.to_string(), it)).collect()
    }
}

impl fmt::Display for User<'_> {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        match self {
            User::Container(container) => container.fmt(formatter),
            User::Volume { name, .. } => write!(formatter, "volume {:?}", clip(name, 100)),
        }
    }
}
