//! Tests of reading, writing, linking and bundling, on objects built through the model.

mod bundles;
mod containers;
mod damage;
mod files;
mod link_errors;
mod linking;
mod samples;
