"""A case has at most one pending review, and a person's answer becomes its action."""

from dataclasses import replace

from sqlalchemy import Connection

from casework import closures
from casework.cases import PUBLISH, REJECT, URGENT, Case
from casework.closures import Change
from casework.restriction import restriction_of
from engine.decisions import Decision
from engine.profiles import Profile
from engine.reviews import Reviews, find_review


def is_resolved(connection: Connection, case: Case) -> bool:
    """Whether the case's action is a person's."""
    review = find_review(connection, case.review_id)
    return review is not None and review.status == "resolved"


def with_review(
    connection: Connection, reviews: Reviews, case: Case, decision: Decision, profile: Profile
) -> Case:
    """Move the case's review on to its new decision."""
    if case.review_id:
        review = find_review(connection, case.review_id)
        if case.action == URGENT != decision.action and review and review.status == "pending":
            # The queue must go on showing why the case is urgent.
            return case
        reviews.supersede(connection, case.review_id)
    if case.action not in profile.policy.people_check:
        return replace(case, review_id=None)
    reviews.open(connection, decision.id)
    return replace(case, review_id=decision.id)


def change_by_person(connection: Connection, case: Case) -> Change:
    """What a person's answer does to the case's closure."""
    if restriction_of(case.report.entity).status == "open":
        # To reject a reopening leaves the road closed.
        return closures.end(connection, case) if case.action == PUBLISH else Change()
    if case.action == PUBLISH:
        return closures.put_in_force(connection, case)
    return closures.end(connection, case) if case.action == REJECT else Change()
