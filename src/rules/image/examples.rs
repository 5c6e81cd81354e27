//! The parts that the family's examples share.

/// The start of a Pod manifest, for an example that gives the container its `image`.
pub const POD: &str = concat!(
    "apiVersion: v1\nkind: Pod\nmetadata: {name: web}\n",
    "spec:\n  containers:\n    - name: app\n      ",
);

/// A Policy that requires a signature.
pub const SIGNER: &str = "images: {signers: {release: {images: [\"registry.example.com/shop/*\"], \
    identities: [{issuer: \"https://accounts.example.com\", \
    subject: release@example.com}]}}}";
