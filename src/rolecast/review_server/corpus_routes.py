"""The HTTP routes for decisions on the whole corpus: lexicon entries and rules."""

import msgspec
from fastapi import FastAPI, Response

from rolecast.annotations.groups import GroupDecision, GroupKey
from rolecast.annotations.rules import Rule
from rolecast.review_server.completion import suggest_group_names
from rolecast.review_server.group_edits import submit_group_decision
from rolecast.review_server.lexicon_views import list_concordance, list_entries, serialize_entry
from rolecast.review_server.routing import (
    OffsetParameter,
    RequestBody,
    ReviewerParameter,
    TextParameter,
    build_json_response,
)
from rolecast.review_server.rule_views import scan_rule_changes, serialize_rule_evidence, serialize_rules
from rolecast.review_server.session_manager import SessionManager


class _GroupRequest(msgspec.Struct):
    key: GroupKey
    decision: GroupDecision | None
    base: GroupDecision | None
    confirmed: bool = False


class _RuleStateRequest(msgspec.Struct):
    rules: list[Rule]
    enabled: bool


def add_lexicon_routes(app: FastAPI, manager: SessionManager) -> None:
    """Add the routes of the lexicon view to ``app``, on the session of ``manager``."""

    @app.get("/api/lexicon")
    def get_entries(text: TextParameter = "", offset: OffsetParameter = 0) -> Response:
        with manager.lock_session() as session:
            return build_json_response(list_entries(session, text.strip(), offset))

    @app.get("/api/lexicon/entry")
    def get_entry(lemma: str) -> Response:
        with manager.lock_session() as session:
            return build_json_response(serialize_entry(session, lemma))

    @app.post("/api/lexicon/concordance")
    def get_concordance(body: RequestBody, offset: OffsetParameter = 0) -> Response:
        with manager.lock_session() as session:
            return build_json_response(list_concordance(session, msgspec.json.decode(body, type=GroupKey), offset))

    @app.get("/api/lexicon/completions")
    def get_completions(lemma: str, text: TextParameter = "", role_of: str | None = None) -> Response:
        with manager.lock_session() as session:
            return build_json_response(suggest_group_names(session, lemma, text, role_of))

    @app.post("/api/lexicon/decision")
    def decide_group(reviewer: ReviewerParameter, body: RequestBody) -> Response:
        request = msgspec.json.decode(body, type=_GroupRequest)
        with manager.lock_session() as session:
            submit_group_decision(
                session, request.key, request.decision, request.base, reviewer, require_valid=not request.confirmed
            )
            return build_json_response(serialize_entry(session, request.key.lemma))


def add_rule_routes(app: FastAPI, manager: SessionManager) -> None:
    """Add the routes of the rules view to ``app``, on the session of ``manager``."""

    @app.get("/api/rules")
    def get_rules(resume: bool = False) -> Response:
        with manager.lock_session() as session:
            return build_json_response(serialize_rules(session, resume=resume))

    @app.post("/api/rules")
    def update_rules(reviewer: ReviewerParameter, body: RequestBody) -> Response:
        request = msgspec.json.decode(body, type=_RuleStateRequest)
        with manager.lock_session() as session:
            session.set_rules_enabled(request.rules, request.enabled, reviewer)
            return build_json_response(session.enabled_rule_set.rules)

    @app.post("/api/rules/evidence")
    def get_evidence(body: RequestBody) -> Response:
        with manager.lock_session() as session:
            return build_json_response(serialize_rule_evidence(session, msgspec.json.decode(body, type=Rule)))

    @app.post("/api/rules/changes")
    def get_changes(body: RequestBody, offset: OffsetParameter = 0) -> Response:
        with manager.lock_session() as session:
            return build_json_response(scan_rule_changes(session, msgspec.json.decode(body, type=Rule), offset))
