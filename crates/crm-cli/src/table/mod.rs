//! Reads delimited tables as people save them.
