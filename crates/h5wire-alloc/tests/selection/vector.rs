//! Holds the selection types to one vector: a selection and what libhdf5 says about it.

use anyhow::{Context as _, Result, ensure};
use h5wire::Context;
use h5wire::selection::SelectionRef;
use h5wire_alloc::{BlockList, FormatError, Hyperslab, LibverBound, Selection};
use serde::Deserialize;

#[derive(Deserialize)]
pub(crate) struct Vector {
    dims: Vec<u64>,
    kind: String,
    images: Images,
    npoints: Option<u64>,
    bounds: Option<(Vec<u64>, Vec<u64>)>,
    unlim_dim: Option<usize>,
    elements: Option<Vec<u64>>,
    #[serde(default)]
    clips: Vec<Clip>,
}

#[derive(Deserialize)]
struct Images {
    v18: Option<String>,
    v110: Option<String>,
    v112: Option<String>,
}

#[derive(Deserialize)]
struct Clip {
    size: u64,
    elements: Vec<Vec<u64>>,
}

impl Vector {
    pub(crate) fn check(&self) -> Result<()> {
        for (_, image) in self.images()? {
            let view = SelectionRef::parse(&image, Context::default())?;
            let (owned, size) = Selection::decode(&[&image[..], b"next"].concat())?;
            ensure!(size == image.len(), "size");
            self.check_view(view)?;
            self.check_view(owned.as_view()?)?;
            self.check_owned(&owned)?;
            if self.unlim_dim.is_none() && matches!(owned, Selection::Hyperslab { .. }) {
                self.check_owned(&self.scramble(&owned)?).context("shuffled and overlapping")?;
            }
            for len in 0..image.len() {
                let cut = Selection::decode(&image[..len]);
                ensure!(matches!(cut, Err(FormatError::BufferTooShort { .. })), "cut to {len}");
            }
        }
        Ok(())
    }

    fn images(&self) -> Result<Vec<(LibverBound, Vec<u8>)>> {
        let Images { v18, v110, v112 } = &self.images;
        [(LibverBound::V18, v18), (LibverBound::V110, v110), (LibverBound::V112, v112)]
            .into_iter()
            .filter_map(|(bound, image)| Some((bound, image.as_ref()?)))
            .map(|(bound, image)| Ok((bound, hex::decode(image)?)))
            .collect()
    }

    fn check_view(&self, view: SelectionRef<'_>) -> Result<()> {
        ensure!(view.element_count(&self.dims).ok() == self.npoints, "element count");
        ensure!(view.unlimited_dimension() == self.unlim_dim, "unlimited dimension");
        if let Some(expected) = &self.elements {
            ensure!(elements(view, &self.dims)? == *expected, "element order");
        }
        self.check_clips(|size| Ok(view.clip(size).try_into()?))?;
        for clip in &self.clips {
            let (dims, expected) = self.clipped(clip);
            ensure!(
                elements(view.clip(clip.size), &dims)? == expected,
                "lazy clip to {}",
                clip.size
            );
        }
        Ok(())
    }

    fn check_owned(&self, owned: &Selection) -> Result<()> {
        let kind = match &*owned.canonical()? {
            Selection::None => "none",
            Selection::All => "all",
            Selection::Points(_) => "points",
            Selection::Hyperslab { form: Hyperslab::Regular(_), .. } => "regular",
            Selection::Hyperslab { form: Hyperslab::Blocks(_), .. } => "blocks",
        };
        ensure!(kind == self.kind, "kind {kind}");
        ensure!(owned.unlim_dim() == self.unlim_dim, "unlim_dim");
        let has_bounds = kind != "all" && self.unlim_dim.is_none();
        ensure!(owned.bounds() == self.bounds.clone().filter(|_| has_bounds), "bounds");
        self.check_clips(|size| Ok(owned.clip_unlimited(size)?))?;
        for (bound, image) in self.images()? {
            ensure!(owned.encode_at(bound)? == image, "encode_at({bound:?})");
            if bound == LibverBound::V18 {
                let in_reach = image[4] == 1 || self.unlim_dim.is_some();
                ensure!(owned.encode().ok() == in_reach.then_some(image), "encode");
            }
        }
        Ok(())
    }

    fn check_clips(&self, clip_to: impl Fn(u64) -> Result<Selection>) -> Result<()> {
        for clip in &self.clips {
            let (dims, expected) = self.clipped(clip);
            ensure!(
                elements(clip_to(clip.size)?.as_view()?, &dims)? == expected,
                "clip to {}",
                clip.size
            );
        }
        Ok(())
    }

    /// The extent of a clip, and the indexes of its elements.
    fn clipped(&self, clip: &Clip) -> (Vec<u64>, Vec<u64>) {
        let mut dims = self.dims.clone();
        dims[self.unlim_dim.unwrap()] = clip.size;
        let index = |point: &Vec<u64>| {
            point.iter().zip(&dims).fold(0, |index, (at, size)| index * size + at)
        };
        let indexes = clip.elements.iter().map(index).collect();
        (dims, indexes)
    }

    /// The same elements, with each box cut into overlapping parts, and the parts shuffled.
    fn scramble(&self, owned: &Selection) -> Result<Selection> {
        let rank = self.dims.len();
        let mut parts = Vec::new();
        for (number, (start, count)) in owned.to_boxes(&self.dims)?.into_iter().enumerate() {
            let last = start.iter().zip(&count).map(|(start, count)| start + count - 1);
            let mut low: Vec<u64> = start.iter().copied().chain(last).collect();
            let mut high = low.clone();
            let dim = number % rank;
            let middle = start[dim] + count[dim] / 2;
            (low[rank + dim], high[dim]) = (middle, middle);
            parts.extend([low, high]);
        }
        parts.sort_by_cached_key(|part| h5wire::lookup3(format!("{part:?}").as_bytes()));
        Ok(BlockList::new(rank, parts.concat())?.into())
    }
}

fn elements(view: SelectionRef<'_>, dims: &[u64]) -> Result<Vec<u64>> {
    Ok(view.runs(dims)?.flat_map(|run| run.start..run.start + run.len).collect())
}
