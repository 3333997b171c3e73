//! The parser, through the library's `parse`. Small single cases are in `grammar-tests/`.

mod corpus;
mod crashes;
mod cuts;
mod damage;
mod encodings;
mod fixtures;
mod layouts;
mod library;
mod limits;
mod line_numbers;
mod lossless;
mod names;
mod odd_input;
mod sweeps;
