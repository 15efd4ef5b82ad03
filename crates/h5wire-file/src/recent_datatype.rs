//! The datatype of the dataset that was opened last. Its neighbours mostly have the same.

use alloc::sync::Arc;
use alloc::vec::Vec;

use spin::mutex::SpinMutex;

use crate::datatype::DatatypeMethods;
use crate::memory::borrowed;
use crate::{Datatype, Object, Result};

/// With its message. No thread waits for it: one that finds it taken parses its own.
#[derive(Default)]
pub(crate) struct RecentDatatype(SpinMutex<Option<(Vec<u8>, Arc<Datatype>)>>);

impl RecentDatatype {
    pub(crate) fn of(&self, object: &Object) -> Result<Arc<Datatype>> {
        let stored = object.reader().datatype()?;
        let message = borrowed(stored.body())?;
        if let Some(Some((recent, datatype))) = self.0.try_lock().as_deref()
            && *recent == *message
        {
            return Ok(datatype.clone());
        }
        let datatype = Arc::new(Datatype::read(stored, object.file().reader().context())?);
        if let Some(mut recent) = self.0.try_lock() {
            *recent = Some((message.into_owned(), datatype.clone()));
        }
        Ok(datatype)
    }
}
