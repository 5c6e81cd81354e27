//! Generated objects, judged both by Plimsoll and by Kubernetes itself.

mod budget_cases;
mod budgets;
mod dice;
mod evictions;
mod pod_cases;
mod pod_security;
mod pod_variations;
