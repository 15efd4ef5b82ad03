//! Input: a whole file. A slice and a device give the same answers about all its metadata, also
//! when the device fails and calls are repeated.

use h5wire_reader::{Attribute, Dataset, LinkTarget, Object, ObjectKind, Span, Storage};

use crate::tour::{Device, Fallible, Tour};

pub fn run(file: &[u8]) {
    tour(file).assert_same(&tour(&Device::new(file)));
}

pub(crate) fn tour<S: Fallible + ?Sized>(source: &S) -> Tour<'_, S> {
    Tour::new(source).objects(|tour, object| {
        header(tour, object);
        attributes(tour, object);
        match object.kind() {
            ObjectKind::Group => links(tour, object),
            ObjectKind::Dataset => dataset(tour, object),
            _ => drop(tour.show(|| object.datatype().map(|datatype| datatype.number()))),
        }
    })
}

fn room_for<S: Fallible + ?Sized>(span: Span<'_, S>) -> Vec<u8> {
    vec![0; span.len() as usize]
}

fn header<'a, S: Fallible + ?Sized>(tour: &mut Tour<'a, S>, object: Object<'a, S>) {
    let (mut chunks, mut messages) = (object.header_chunks(), object.messages());
    tour.note((object.address(), object.kind(), object.header_size()));
    tour.list(|| chunks.try_next());
    for stored in tour.list(|| messages.try_next()) {
        if let Some(message) = tour.ask(|| stored.resolve()) {
            let mut buf = room_for(message.body());
            tour.ask(|| message.load(&mut buf).map(drop));
        }
    }
}

fn links<'a, S: Fallible + ?Sized>(tour: &mut Tour<'a, S>, group: Object<'a, S>) {
    let Some(mut links) = tour.ask(|| group.links()) else { return };
    for link in tour.list(|| links.try_next()) {
        let name = tour.bytes(link.name());
        let found = tour.show(|| group.link(&name)).map(|found| found.name().offset());
        tour.expect(found == Some(link.name().offset()), || format!("{link:?} is not found"));
        if !matches!(link.target(), LinkTarget::Hard(_)) {
            tour.show(|| group.get(&name));
        }
    }
    tour.show(|| group.link("no such name"));
}

fn attributes<'a, S: Fallible + ?Sized>(tour: &mut Tour<'a, S>, object: Object<'a, S>) {
    let Some(mut attributes) = tour.ask(|| object.attributes()) else { return };
    for attribute in tour.list(|| attributes.try_next()) {
        let name = tour.bytes(attribute.name());
        let found = tour.show(|| object.attribute(&name)).map(|found| found.body().offset());
        let is_found = found == Some(attribute.body().offset());
        tour.expect(is_found, || format!("{attribute:?} is not found"));
        tour.show(|| Ok((attribute.shape()?, attribute.data()?)));
        values(tour, attribute);
    }
}

fn values<'a, S: Fallible + ?Sized>(tour: &mut Tour<'a, S>, attribute: Attribute<'a, S>) {
    let Some(datatype) = tour.ask(|| attribute.datatype()) else { return };
    let mut buf = room_for(datatype.body());
    tour.show(|| Ok(datatype.load(&mut buf)?.to_string()));
    if let Some(mut strings) = tour.ask(|| attribute.strings()) {
        tour.list(|| strings.try_next());
    }
    if let Some(mut numbers) = tour.ask(|| attribute.numbers::<f64>()) {
        tour.list(|| numbers.try_next());
    }
    if let Some(mut references) = tour.ask(|| attribute.references()) {
        tour.list(|| references.try_next());
    }
}

fn dataset<'a, S: Fallible + ?Sized>(tour: &mut Tour<'a, S>, object: Object<'a, S>) {
    let Some(dataset) = tour.show(|| object.dataset()) else { return };
    tour.note((dataset.fill_value(), dataset.element_count(), dataset.chunk_shape()));
    let mut filters = dataset.filters();
    for filter in tour.list(|| filters.try_next()) {
        tour.show(|| Ok((filter.name()?, filter.parameter(0)?)));
    }
    match dataset.storage() {
        Storage::Chunked => data_chunks(tour, &dataset),
        Storage::Virtual(Some(id)) => drop(tour.show(|| object.file().heap_object(id))),
        Storage::External => {
            let mut buf = vec![0; u16::MAX.into()];
            tour.show(|| {
                object.external_files(&mut buf)?.try_fold(0, |n, part| part.map(|_| n + 1))
            });
        }
        _ => {}
    }
}

fn data_chunks<S: Fallible + ?Sized>(tour: &mut Tour<'_, S>, dataset: &Dataset<'_, S>) {
    let Some(mut chunks) = tour.ask(|| dataset.chunks()) else { return };
    let Some(mut finder) = tour.ask(|| dataset.chunk_finder()) else { return };
    let listed = tour.list(|| Ok(chunks.try_next()?.map(|chunk| (chunk, chunks.start().to_vec()))));
    for (chunk, start) in listed.iter().chain(listed.iter().rev().step_by(5)) {
        if start.iter().zip(dataset.shape()).any(|(start, size)| start >= size) {
            continue;
        }
        let found = tour.show(|| finder.find(start)).flatten().map(|found| found.span().offset());
        tour.expect(found == Some(chunk.span().offset()), || format!("{start:?} is not found"));
    }
    let last: Vec<_> = dataset.shape().iter().map(|size| size.wrapping_sub(1)).collect();
    tour.show(|| finder.find(&last));
}
