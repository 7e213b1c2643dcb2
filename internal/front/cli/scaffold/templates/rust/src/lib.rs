use guardrail::{Request, Verdict};

guardrail::register!(check);

fn check(req: Request) -> Verdict {
    if req.text().contains("CONFIDENTIAL") {
        return Verdict::block("the text is marked confidential");
    }
    Verdict::Pass
}
