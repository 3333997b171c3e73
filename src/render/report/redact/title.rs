//! The title of a web page that holds a dump, of which a report keeps only the GPU.

use crate::observe;

/// The products that a title names, since the rest of it may be private.
pub fn named_products(title: &str) -> Option<String> {
    let products: Vec<_> =
        observe::named_gpus(title).into_iter().map(|(_, product)| product).collect();
    (!products.is_empty()).then(|| products.join(" - "))
}

/// `rocminfo - Quadro K4200 on Ann's desk` gives `rocminfo - NVIDIA Quadro K4200`.
pub fn reduce_title(line: &str) -> Option<String> {
    let (tool, title) = line.split_once(" - ")?;
    Some(format!("{tool} - {}", named_products(title)?))
}
