//! A check with more than its options can hold.

use alloc::boxed::Box;
use alloc::sync::Arc;
use alloc::vec::Vec;
use core::fmt;

use h5wire::message::FilterId;
use h5wire_reader::{Codec, Source};

use crate::checker::{Extras, OpenSource, check_with};
use crate::{Options, Report, Resolver, outside};

pub(crate) type MakeCodec = dyn Fn() -> Box<dyn Codec> + Send + Sync;
/// Behind a pointer, so that a program with no resolver links none of it.
type Follow = dyn Fn(&Validator, &[u8], &mut Report) + Send + Sync;

/// Checks files with the caller's codec, with a resolver, and with single plugin filters allowed. Threads can share one.
///
/// ```
/// use h5wire_check::{FilterId, Options, Policy, Validator};
///
/// # let upload = include_bytes!("../../../fixtures/filters_v2.h5");
/// let mut options = Options::new(Policy::UNTRUSTED);
/// options.deep = true;
/// let validator =
///     Validator::new(options).codecs(h5wire_codecs::Codecs::new).allow_filters([FilterId::LZF]);
/// let report = validator.check(&upload[..]).unwrap();
/// assert!(report.valid);
/// assert_eq!(report.coverage.not_decoded.datasets, 0);
/// ```
#[derive(Default)]
#[must_use]
pub struct Validator {
    options: Options,
    allowed_filters: Vec<FilterId>,
    pub(crate) make_codec: Option<Arc<MakeCodec>>,
    follow: Option<Box<Follow>>,
    open_source: Option<Box<OpenSource>>,
    #[cfg(feature = "std")]
    threads: usize,
}

impl fmt::Debug for Validator {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Validator")
            .field("options", &self.options)
            .field("allowed_filters", &self.allowed_filters)
            .finish_non_exhaustive()
    }
}

impl Validator {
    /// One that does what [`check`](crate::check) does with these options.
    pub fn new(options: Options) -> Self {
        Self { options, ..Self::default() }
    }

    /// Adds filters of the caller's own. `make` is called for each thread of a check and for each
    /// block of a filtered heap, and its codec is asked before the built-in ones.
    pub fn codecs<C: Codec + 'static>(self, make: impl Fn() -> C + Send + Sync + 'static) -> Self {
        Self { make_codec: Some(Arc::new(move || Box::new(make()))), ..self }
    }

    /// The most threads on which one check decodes data chunks. The default, 0, is one for each
    /// core. The report is the same for any number.
    #[cfg(feature = "std")]
    pub fn threads(self, count: usize) -> Self {
        Self { threads: count, ..self }
    }

    /// Accepts these filters even if the policy denies plugins.
    pub fn allow_filters(mut self, filters: impl IntoIterator<Item = FilterId>) -> Self {
        self.allowed_filters.extend(filters);
        self
    }

    /// Also checks the other files that a file names, and those that they name, unless the policy
    /// denies them. What is absent, refused or not valid there is a finding of the first file.
    pub fn resolver(self, resolver: impl Resolver + 'static) -> Self {
        let resolver: Arc<dyn Resolver> = Arc::new(resolver);
        let (shared, max_work) = (resolver.clone(), self.options.policy.max_work);
        let open_source: Box<OpenSource> =
            Box::new(move |name, look| outside::open_source(&*shared, name, max_work, look));
        let follow = move |this: &Self, name: &[u8], report: &mut Report| {
            outside::follow(this, &resolver, name, report);
        };
        Self { follow: Some(Box::new(follow)), open_source: Some(open_source), ..self }
    }

    /// Checks the file in `source`, such as a `[u8]`. Only a failure of the source is an error.
    pub fn check<S: Source + ?Sized>(&self, source: &S) -> Result<Report, S::Error> {
        self.check_named(source, b"")
    }

    /// As [`check`](Self::check), for a file that the resolver knows by `name`.
    pub fn check_named<S: Source + ?Sized>(
        &self,
        source: &S,
        name: impl AsRef<[u8]>,
    ) -> Result<Report, S::Error> {
        let mut report = self.check_alone(source, name.as_ref())?;
        if let Some(follow) = self.follow.as_ref().filter(|_| self.options.policy.allow_external) {
            follow(self, name.as_ref(), &mut report);
        }
        Ok(report)
    }

    pub(crate) fn check_alone<S: Source + ?Sized>(
        &self,
        source: &S,
        name: &[u8],
    ) -> Result<Report, S::Error> {
        let codec = self.make_codec.as_ref().map(|make| make());
        let open_source =
            self.open_source.as_deref().filter(|_| self.options.policy.allow_external);
        let (allowed_filters, resolver) = (&self.allowed_filters, open_source.zip(Some(name)));
        let extras = Extras {
            allowed_filters,
            codec,
            make_codec: self.make_codec.as_deref(),
            #[cfg(feature = "std")]
            threads: (self.threads != 1).then_some(self.threads),
            resolver,
        };
        check_with(source, &self.options, extras)
    }
}
