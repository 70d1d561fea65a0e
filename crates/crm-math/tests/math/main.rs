//! The numerical tools against closed forms, high-precision values and `std`.

mod quadrature;
mod random;
mod special;
mod vector;
