//! The released JSON of the types that have another shape in memory. It crosses gRPC, sits in Postgres and is printed.
//!
//! Each struct here is named after its type, and is converted on the way in and out.

/// Makes a type read and write itself as its `$form`. With `schema`, it is described as that too.
macro_rules! serialized_as {
    ($type:ty, $form:ty) => {
        impl serde::Serialize for $type {
            fn serialize<S: serde::Serializer>(&self, output: S) -> Result<S::Ok, S::Error> {
                <$form>::from(self.clone()).serialize(output)
            }
        }

        impl<'de> serde::Deserialize<'de> for $type {
            fn deserialize<D: serde::Deserializer<'de>>(input: D) -> Result<Self, D::Error> {
                <$form>::deserialize(input)?.try_into().map_err(serde::de::Error::custom)
            }
        }
    };
    ($type:ty, $form:ty, schema = $name:literal) => {
        serialized_as!($type, $form);

        impl schemars::JsonSchema for $type {
            fn schema_name() -> std::borrow::Cow<'static, str> {
                $name.into()
            }

            fn json_schema(generator: &mut schemars::SchemaGenerator) -> schemars::Schema {
                <$form>::json_schema(generator)
            }
        }
    };
}

mod failure;
mod jobs;
mod plan;
mod regression;
mod target;
mod workload;
