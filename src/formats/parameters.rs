//! pyradiomics' parameter files, in YAML or JSON.

use crate::error::listed;
use crate::radiomics::{Class, Column, Extractor, Filter, MAX_SIGMAS, Settings};
use crate::{Error, ErrorKind, Result, require};
use saphyr_parser::{Event, Parser, StrInput};
use std::io::Read;
use std::path::Path;

/// Bytes of a file. pyradiomics' own examples, which are mostly comments, have a few thousand.
const MAX_BYTES: usize = 1 << 16;
/// As in imageType, LoG, sigma, and its list.
const MAX_DEPTH: usize = 4;

pub fn read(path: &Path) -> Result<Extractor> {
    let mut bytes = Vec::new();
    let outcome = std::fs::File::open(path).and_then(|file| file.take(MAX_BYTES as u64 + 1).read_to_end(&mut bytes));
    outcome.map_err(|error| Error::new(ErrorKind::Io, format!("cannot read the parameter file: {error}")))?;
    require!(!bytes.contains(&0), InvalidArgument, "the parameter file is not UTF-8 text; save it as that");
    // Only a comment can hold more than ASCII, so its encoding does not matter.
    parse(&String::from_utf8_lossy(&bytes))
}

/// The settings and columns of a file's text. What it leaves out, pyradiomics' defaults fill in.
pub fn parse(text: &str) -> Result<Extractor> {
    require!(text.len() <= MAX_BYTES, LimitExceeded, "a parameter file has at most {MAX_BYTES} bytes; check the file");
    let file = document(text.trim_start_matches('\u{feff}'))?;
    let (mut pairs, mut images, mut classes) = (Vec::new(), &[][..], &[][..]);
    for (section, content) in file.entries("the file")? {
        match section.as_str() {
            "setting" => {
                for (name, value) in content.entries(section)? {
                    pairs.push((name.clone(), value.words(name)?.join(" ")));
                }
            }
            "imageType" => images = content.entries(section)?,
            "featureClass" => classes = content.entries(section)?,
            // It is only for feature maps.
            "voxelSetting" => {}
            _ => return Err(unsupported("section", section, ["setting", "imageType", "featureClass"])),
        }
    }
    for (image, own) in images {
        for (name, value) in own.entries(image)? {
            pairs.push((format!("{image}.{name}"), value.words(name)?.join(" ")));
        }
    }
    let settings = Settings::from_pairs(pairs.iter().map(|(name, value)| (name, value)))?;

    let mut filters = if images.is_empty() { vec![Filter::Original] } else { Vec::new() };
    for (image, _) in images {
        filters.extend(filters_of(image, &settings, &pairs)?);
    }
    let chosen = features(classes)?;
    let (shape, others): (Vec<_>, Vec<_>) = chosen.into_iter().partition(|feature| feature.0 == Class::Shape);
    let lists = [(Filter::Original, &shape)].into_iter().chain(filters.into_iter().map(|filter| (filter, &others)));
    let columns = lists.flat_map(|(filter, own)| own.iter().map(move |own| Column::new(filter, own.0, own.1)));
    Extractor::new(settings, columns.flatten())
}

fn filters_of(image: &str, settings: &Settings, pairs: &[(String, String)]) -> Result<Vec<Filter>> {
    match image {
        "Wavelet" => Ok(Filter::wavelets(if settings.flat_axis().is_some() { 2 } else { 3 }).collect()),
        "LoG" => {
            let given =
                pairs.iter().rfind(|pair| pair.0 == "LoG.sigma" || pair.0 == "sigma").map_or("", |pair| &pair.1);
            let sigmas: Vec<_> = given.split(' ').map(str::parse).collect::<Result<_, _>>().unwrap_or_default();
            require!(
                (1..=MAX_SIGMAS).contains(&sigmas.len()),
                InvalidArgument,
                "LoG needs 1 to {MAX_SIGMAS} widths in mm; give them as in sigma: [3.0, 5.0]"
            );
            Ok(sigmas.into_iter().map(Filter::Log).collect())
        }
        _ => match Filter::PLAIN.iter().find(|plain| plain.0 == image) {
            Some(plain) => Ok(vec![plain.1]),
            None => {
                Err(unsupported("image type", image, Filter::PLAIN.map(|own| own.0).iter().chain(&["LoG", "Wavelet"])))
            }
        },
    }
}

/// An empty list stands for all.
fn features(classes: &[(String, Node)]) -> Result<Vec<(Class, &str)>> {
    let all = |class: Class| class.features().iter().map(move |&feature| (class, feature));
    if classes.is_empty() {
        return Ok(Class::ALL.into_iter().flat_map(all).collect());
    }
    let mut features = Vec::new();
    for (name, chosen) in classes {
        let class = Class::ALL.into_iter().find(|class| class.name() == name);
        let class = class.ok_or_else(|| unsupported("feature class", name, Class::ALL.map(Class::name)))?;
        let chosen = chosen.words(name)?;
        if let Some(other) = chosen.iter().find(|feature| !class.features().contains(feature)) {
            return Err(unsupported(&format!("{name} feature"), other, class.features()));
        }
        features.extend(all(class).filter(|feature| chosen.is_empty() || chosen.contains(&feature.1)));
    }
    Ok(features)
}

fn unsupported(what: &str, name: &str, known: impl IntoIterator<Item: std::fmt::Display>) -> Error {
    invalid(format!("the {what} {name} is not supported; remove it, or choose from {}", listed(known, 30)))
}

fn invalid(message: String) -> Error {
    Error::new(ErrorKind::InvalidArgument, message)
}

enum Node {
    Text(String),
    List(Vec<Node>),
    Map(Vec<(String, Node)>),
}

impl Node {
    fn is_null(&self) -> bool {
        matches!(self, Self::Text(text) if ["", "~", "null", "Null", "NULL"].contains(&text.as_str()))
    }

    fn entries(&self, place: &str) -> Result<&[(String, Self)]> {
        match self {
            Self::Map(entries) => Ok(entries),
            _ if self.is_null() => Ok(&[]),
            _ => Err(invalid(format!("{place} must hold entries of the form `name: value`; check the parameter file"))),
        }
    }

    /// A value, or those of a list.
    fn words(&self, place: &str) -> Result<Vec<&str>> {
        let items = match self {
            Self::List(items) => items,
            _ if self.is_null() => &[][..],
            _ => std::slice::from_ref(self),
        };
        let words = items.iter().map(|item| if let Self::Text(text) = item { Some(text.as_str()) } else { None });
        let words: Option<_> = words.collect();
        words.ok_or_else(|| invalid(format!("{place} must be a value or a list of values; check the indentation")))
    }
}

type Events<'a> = Parser<'a, StrInput<'a>>;

fn document(text: &str) -> Result<Node> {
    let mut events = Parser::new_from_str(text);
    let first = node(&mut events, 0)?;
    require!(
        first.is_none() || node(&mut events, 0)?.is_none(),
        InvalidArgument,
        "the parameter file holds several documents; keep one"
    );
    Ok(first.unwrap_or(Node::Map(Vec::new())))
}

/// The next node, or `None` at the end of what holds it.
fn node(events: &mut Events, depth: usize) -> Result<Option<Node>> {
    while let Some(event) = events.next() {
        let (event, span) = event.map_err(|error| invalid(format!("the parameter file is no valid YAML: {error}")))?;
        let fault = |fault: &str| invalid(format!("line {} of the parameter file {fault}", span.start.line()));
        match event {
            Event::Scalar(text, ..) => return Ok(Some(Node::Text(text.into()))),
            Event::SequenceEnd | Event::MappingEnd | Event::StreamEnd => break,
            Event::Alias(_) => return Err(fault("has an alias; write its value out")),
            Event::SequenceStart(..) | Event::MappingStart(..) if depth == MAX_DEPTH => {
                return Err(fault("is nested too deeply; check the indentation"));
            }
            Event::SequenceStart(..) => {
                let items = std::iter::from_fn(|| node(events, depth + 1).transpose());
                return Ok(Some(Node::List(items.collect::<Result<_>>()?)));
            }
            Event::MappingStart(..) => {
                let mut entries: Vec<(String, Node)> = Vec::new();
                while let Some(name) = node(events, depth + 1)? {
                    let (Node::Text(name), Some(value)) = (name, node(events, depth + 1)?) else {
                        return Err(fault("starts entries whose names are not plain words; check them"));
                    };
                    let is_new = entries.iter().all(|entry| entry.0 != name);
                    require!(is_new, InvalidArgument, "the parameter file gives {name} twice; keep one");
                    entries.push((name, value));
                }
                return Ok(Some(Node::Map(entries)));
            }
            _ => {}
        }
    }
    Ok(None)
}
