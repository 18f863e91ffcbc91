//! Makes, lists and revokes tokens.

use anyhow::{Result, anyhow, ensure};
use payoff_model::fleet::Role;

use crate::coordinator::Coordinator;
use crate::store::tokens::{self, TokenRecord};

impl Coordinator {
    /// Returns the token, which is not kept.
    pub async fn create_token(&self, role: Role, name: Option<&str>) -> Result<String> {
        if let Some(name) = name {
            payoff_model::text::check_name(name).map_err(|message| anyhow!(message))?;
        }
        let [first, second] = [(); 2].map(|()| uuid::Uuid::new_v4().simple());
        let token = format!("payoff_{first}{second}");
        let hash = tokens::hash(&token);
        let name = name.map_or_else(|| format!("{role}-{}", &hash[..6]), str::to_owned);
        tokens::insert(&self.pool, &name, role, &hash).await?;
        Ok(token)
    }

    pub async fn list_tokens(&self) -> Result<Vec<TokenRecord>> {
        tokens::records(&self.pool).await
    }

    /// By its id, or by the token itself.
    pub async fn revoke_token(&self, which: &str) -> Result<()> {
        let found = tokens::revoke(&self.pool, which.parse().ok(), &tokens::hash(which)).await?;
        ensure!(found, "there is no such token; `payoff token list` shows their ids");
        Ok(())
    }
}
