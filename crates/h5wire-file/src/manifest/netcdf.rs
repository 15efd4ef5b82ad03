//! A file's groups, variables and dimensions, as netCDF-C sees them.
//!
//! | In the file | To netCDF |
//! |---|---|
//! | A dimension scale | A dimension, and a variable unless its `NAME` says that it is none |
//! | A dataset `_nc4_non_coord_x` | The variable `x`, which is no coordinate of the dimension `x` |
//! | An unlimited scale | A dimension as long as the longest variable that uses it |
//! | A dimension with no scale | Any other of its group that is as long, or a new `phony_dim_N` |

use alloc::collections::BTreeMap;
use alloc::format;
use alloc::string::String;
use alloc::vec::Vec;

use crate::dimension::convention;
use crate::{Dataset, Error, ErrorKind, File, Object, ObjectKind, Order, Result, Text};

const NO_VARIABLE: &[u8] = b"This is a netCDF dimension but not a netCDF variable";
const NO_COORDINATE: &str = "_nc4_non_coord_";
/// How deep groups may nest. Reading them recurses.
const MAX_DEPTH: usize = 128;

#[derive(Default)]
pub(super) struct Model {
    /// Each comes behind those inside it, which is how netCDF-C numbers the phony dimensions.
    pub(super) groups: Vec<Group>,
    pub(super) dimensions: Vec<Dimension>,
    pub(super) left_out: Vec<Error>,
    /// The dimension of each scale, by its file's name and its address.
    by_scale: BTreeMap<(Text, u64), usize>,
    next_number: u64,
    /// A group is given once for each link to it, so a small file could have any number of names.
    links_left: u64,
}

pub(super) struct Group {
    pub(super) object: Object,
    /// Its key in the store, with a slash behind it unless it is the root.
    pub(super) prefix: String,
    pub(super) variables: Vec<Variable>,
    dimensions: Vec<usize>,
}

pub(super) struct Variable {
    pub(super) dataset: Dataset,
    pub(super) key: String,
    pub(super) dimensions: Vec<usize>,
}

pub(super) struct Dimension {
    pub(super) name: String,
    pub(super) len: u64,
    is_unlimited: bool,
}

impl Model {
    pub(super) fn read(file: &File) -> Result<Self> {
        let mut model = Self { links_left: file.size(), ..Self::default() };
        model.read_group((*file.root()?).clone(), String::new(), &mut Vec::new())?;
        let mut groups = core::mem::take(&mut model.groups);
        // All unlimited dimensions must have their length before one is matched by it.
        let mut scales = Vec::new();
        for variable in groups.iter().flat_map(|group| &group.variables) {
            scales.push(model.scales_of(&variable.dataset)?);
        }
        let mut scales = scales.into_iter();
        for Group { variables, dimensions, .. } in &mut groups {
            let mut by_size = BTreeMap::<_, Vec<usize>>::new();
            for (&index, dimension) in
                dimensions.iter().filter_map(|it| Some((it, model.dimensions.get(*it)?)))
            {
                by_size.entry((dimension.len, dimension.is_unlimited)).or_default().push(index);
            }
            for (variable, scales) in variables.iter_mut().zip(&mut scales) {
                model.assign(variable, scales, &mut by_size);
            }
        }
        Ok(Self { groups, ..model })
    }

    /// `above` has the groups that lead here.
    fn read_group(
        &mut self,
        object: Object,
        prefix: String,
        above: &mut Vec<(Text, u64)>,
    ) -> Result<()> {
        let links = object.clone().into_group()?.links(Order::Creation)?;
        let left =
            self.links_left.checked_sub(links.len() as u64).filter(|_| above.len() < MAX_DEPTH);
        self.links_left = left.ok_or_else(|| {
            let message = "groups nest too deep, or are linked too often, for a manifest";
            Error::new(ErrorKind::LimitExceeded, message).about(object.path())
        })?;
        above.push(object.identity());
        let mut group = Group { object, prefix, variables: Vec::new(), dimensions: Vec::new() };
        for link in links {
            let child = match group.object.object(link.name()) {
                Err(error) if is_dead_end(&error) => {
                    self.left_out.push(error);
                    continue;
                }
                child => child?,
            };
            let name = link.name().to_string_lossy();
            if matches!(&*name, ".." | ".zarray" | ".zattrs" | ".zgroup" | ".zmetadata")
                || name.contains('\\')
            {
                return Err(
                    Error::new(ErrorKind::Unsupported, "Zarr has no such name").about(child.path())
                );
            }
            match child.kind() {
                ObjectKind::Group if above.contains(&child.identity()) => {
                    self.left_out
                        .push(Error::invalid("the link leads back up").about(child.path()));
                }
                ObjectKind::Group => {
                    self.read_group(child, format!("{}{name}/", group.prefix), above)?
                }
                ObjectKind::Dataset => {
                    self.add_dataset(&mut group, &name, child.into_dataset()?)?
                }
                _ => {}
            }
        }
        above.pop();
        self.groups.push(group);
        Ok(())
    }

    fn add_dataset(&mut self, group: &mut Group, name: &str, dataset: Dataset) -> Result<()> {
        if let ([len, ..], [most, ..]) = (dataset.shape(), dataset.max_shape())
            && dataset.is_scale()?
        {
            if !self.by_scale.contains_key(&dataset.identity()) {
                // Only variables lengthen an unlimited dimension.
                let dimension = Dimension {
                    name: name.into(),
                    len: most.map_or(0, |_| *len),
                    is_unlimited: most.is_none(),
                };
                let number = convention::<u64>(&dataset, "_Netcdf4Dimid")?.first().copied();
                self.next_number =
                    self.next_number.max(number.unwrap_or(self.next_number).saturating_add(1));
                self.by_scale.insert(dataset.identity(), self.dimensions.len());
                group.dimensions.push(self.dimensions.len());
                self.dimensions.push(dimension);
            }
            if convention::<Text>(&dataset, "NAME")?.iter().any(|it| it.starts_with(NO_VARIABLE)) {
                return Ok(());
            }
        }
        let key = format!("{}{}", group.prefix, name.strip_prefix(NO_COORDINATE).unwrap_or(name));
        group.variables.push(Variable { dataset, key, dimensions: Vec::new() });
        Ok(())
    }

    /// For each of the dataset's dimensions, that of its scale. A scale of another length is none.
    fn scales_of(&mut self, dataset: &Dataset) -> Result<Vec<Option<usize>>> {
        let of_scale = |(attached, &len): (crate::Dimension, &u64)| {
            let index = *self.by_scale.get(&attached.scales.last()?.identity())?;
            let dimension =
                self.dimensions.get_mut(index).filter(|it| it.is_unlimited || it.len == len)?;
            dimension.len = dimension.len.max(len);
            Some(index)
        };
        Ok(dataset.dimensions()?.into_iter().zip(dataset.shape()).map(of_scale).collect())
    }

    /// `by_size` has the group's dimensions, by their length and whether they are unlimited.
    fn assign(
        &mut self,
        variable: &mut Variable,
        scales: Vec<Option<usize>>,
        by_size: &mut BTreeMap<(u64, bool), Vec<usize>>,
    ) {
        let Variable { dataset, dimensions, .. } = variable;
        for ((scale, &len), most) in scales.iter().zip(dataset.shape()).zip(dataset.max_shape()) {
            let (is_unlimited, is_free) = (most.is_none(), |it: &usize| {
                !dimensions.contains(it) && !scales.contains(&Some(*it))
            });
            let alike = by_size.entry((len, is_unlimited)).or_default();
            let index =
                scale.or_else(|| alike.iter().copied().find(is_free)).unwrap_or_else(|| {
                    let (name, index) =
                        (format!("phony_dim_{}", self.next_number), self.dimensions.len());
                    self.next_number = self.next_number.saturating_add(1);
                    self.dimensions.push(Dimension { name, len, is_unlimited });
                    alike.push(index);
                    index
                });
            dimensions.push(index);
        }
    }
}

fn is_dead_end(error: &Error) -> bool {
    use h5wire::Reason::{ExternalLink, SoftLinks};
    error.kind() == ErrorKind::NotFound
        || error.fault().is_some_and(|fault| matches!(fault.reason(), ExternalLink | SoftLinks))
}
