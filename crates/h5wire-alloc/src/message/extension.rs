//! The messages with lists: external files, and a file's settings for free space.

use alloc::vec::Vec;

use h5wire::message::{ExternalFilesRef, FileSpaceInfoRef};

use crate::writer::{Writer, known_version};
use crate::{FormatError, FormatResult};

/// The other files that hold a contiguous dataset's elements.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ExternalFiles {
    /// The address of the [local heap](crate::heap::LocalHeap) with the files' names.
    pub heap: u64,
    /// The parts, in the order of the dataset's bytes.
    pub files: Vec<ExternalFile>,
}

/// A part of a dataset that lies in another file.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct ExternalFile {
    /// Where the file's name is in the local heap.
    pub name_offset: u64,
    /// Where the part starts in that file.
    pub offset: u64,
    /// The size of the part; `None` if it is unlimited.
    pub size: Option<u64>,
}

impl ExternalFiles {
    pub(super) fn write(&self, out: &mut Writer) -> FormatResult<()> {
        out.put(&[1, 0, 0, 0]);
        // The slots that are allocated, and those that are used.
        out.uint(self.files.len().max(1), 2, "the number of files")?;
        out.uint(self.files.len(), 2, "the number of files")?;
        out.address(self.heap)?;
        for file in &self.files {
            out.length(file.name_offset)?;
            out.length(file.offset)?;
            out.optional(file.size, out.context.length_size(), "a size")?;
        }
        Ok(())
    }
}

impl From<ExternalFilesRef<'_>> for ExternalFiles {
    fn from(view: ExternalFilesRef<'_>) -> Self {
        let files = view.files().map(|file| ExternalFile {
            name_offset: file.name_offset,
            offset: file.offset,
            size: file.size,
        });
        Self { heap: view.heap(), files: files.collect() }
    }
}

/// How a file manages its free space. The default is libhdf5's.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct FileSpaceInfo {
    /// 0 or 1. Version 0 stores only the strategy, the threshold and the managers.
    pub version: u8,
    /// The code that [`FileSpaceInfoRef::strategy`] describes.
    pub strategy: u8,
    /// The smallest free section that is tracked.
    pub threshold: u64,
    /// The size of a page of file space.
    pub page_size: u64,
    /// The smallest section at the end of a page that is tracked.
    pub page_end_threshold: u16,
    /// The end of the file before the managers themselves were allocated.
    pub end_before_managers: Option<u64>,
    /// The addresses of the managers: none unless free space persists, and then 6 in version 0 and
    /// 12 in version 1.
    pub managers: Vec<Option<u64>>,
}

impl Default for FileSpaceInfo {
    fn default() -> Self {
        Self {
            version: 1,
            strategy: 0,
            threshold: 1,
            page_size: 4096,
            page_end_threshold: 0,
            end_before_managers: None,
            managers: Vec::new(),
        }
    }
}

impl FileSpaceInfo {
    pub(super) fn write(&self, out: &mut Writer) -> FormatResult<()> {
        const V0_PERSISTENT: u8 = 1;
        let (version, count) = (known_version(self.version, 0, 1)?, self.managers.len());
        let expected = match version {
            0 if self.strategy == V0_PERSISTENT => 6,
            1 if count > 0 => 12,
            _ => 0,
        };
        if count != expected {
            let why = format_args!("expected {expected} free-space managers, and found {count}");
            return Err(FormatError::invalid(why));
        }
        out.put(&[version, self.strategy]);
        out.bytes.extend((version == 1).then_some(u8::from(count > 0)));
        out.length(self.threshold)?;
        if version == 1 {
            out.length(self.page_size)?;
            out.put(&self.page_end_threshold.to_le_bytes());
            out.address(self.end_before_managers)?;
        }
        self.managers.iter().try_for_each(|&manager| out.address(manager))
    }
}

impl From<FileSpaceInfoRef<'_>> for FileSpaceInfo {
    fn from(view: FileSpaceInfoRef<'_>) -> Self {
        Self {
            version: view.version(),
            strategy: view.strategy(),
            threshold: view.threshold(),
            page_size: view.page_size().unwrap_or(Self::default().page_size),
            page_end_threshold: view.page_end_threshold(),
            end_before_managers: view.end_before_managers(),
            managers: (0..view.manager_slots()).map(|slot| view.manager(slot)).collect(),
        }
    }
}
