use std::time::Duration;

use payoff_model::text::unknown;
use payoff_proto::document;
use payoff_proto::v1::farm_server::Farm;
use payoff_proto::v1::{Chunk, DrainRequest, Empty, Garbage, GarbageRequest};
use tonic::{Request, Response, Status};

use super::{Replies, Reply, Service, in_chunks};
use crate::status::status;
use crate::store::{agents, artifacts};

#[tonic::async_trait]
impl Farm for Service {
    type ListAgentsStream = Replies<Chunk>;

    async fn list_agents(&self, _: Request<Empty>) -> Reply<Replies<Chunk>> {
        Ok(in_chunks(document::encode(&agents::records(&self.0.pool).await.map_err(status)?).into_bytes()))
    }

    async fn drain(&self, request: Request<DrainRequest>) -> Reply<Empty> {
        let DrainRequest { name, drained } = request.into_inner();
        let names = agents::names(&self.0.pool).await.map_err(status)?;
        if !names.contains(&name) {
            let names: Vec<_> = names.iter().map(String::as_str).collect();
            return Err(Status::not_found(unknown("agent", &name, &names)));
        }
        agents::set_drained(&self.0.pool, &name, drained).await.map_err(status)?;
        self.0.fleet.invalidate().await;
        Ok(Response::new(Empty {}))
    }

    async fn collect_garbage(&self, request: Request<GarbageRequest>) -> Reply<Garbage> {
        let GarbageRequest { older_than_seconds, dry_run } = request.into_inner();
        let older_than = older_than_seconds.map(Duration::from_secs);
        Ok(Response::new(
            artifacts::collect_garbage(&self.0.pool, older_than, dry_run).await.map_err(status)?,
        ))
    }
}
