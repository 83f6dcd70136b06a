"""Delivery over SMTP."""

from dataclasses import replace

import pytest
import trustme
from selectolax.lexbor import LexborHTMLParser

from poesia.core.rule import Action, Rule, site_and_page
from poesia.store.digest_issues import issues_of
from poesia.store.rules import add_rule
from support.newsroom import HEALTH, MailServer, feed_of


@pytest.fixture
def reader(newsroom, origin, mail):
    use(newsroom, mail.url)
    newsroom.add_source(feed_of(origin, "flu", ("Is 1 < 2? &lt;img src=x&gt;", "<img src='/pixel'>Yes.")))
    return newsroom.add_reader("class4@school.test", language="it", topics={HEALTH: 3}, least=2)


def use(newsroom, url):
    newsroom.gate.engine.settings = replace(newsroom.settings, digest_smtp=url)


def test_the_message_says_all_in_html_and_text_and_loads_nothing(newsroom, reader, mail):
    assert newsroom.run(at_once=2) == newsroom.run() == []
    [message], [item, _] = mail.messages, newsroom.items(reader)
    text, markup = (message.get_body([kind]).get_content() for kind in ("plain", "html"))
    for body in (text, markup):
        for part in (item.title, item.url, item.summary, "The Gazette", f"{item.relevance}/100", "«Salute»"):
            assert part in body
        assert body.rindex("Salute (molto)") > body.rindex("Più così")
    assert not LexborHTMLParser(markup).css("img, script, link, [src]")
    assert message["Subject"].startswith("La tua rassegna stampa")
    raw = dict(message.raw_items())
    assert (
        raw["List-Unsubscribe"] == f"<{newsroom.settings.digest_url}{newsroom.link(reader, 'unsubscribe')}>"
    )
    assert raw["List-Unsubscribe-Post"] == "List-Unsubscribe=One-Click"


def test_mail_that_was_put_off_goes_at_the_next_run(newsroom, reader, mail):
    mail.answer = "451 Try later"
    assert "451" in newsroom.run()[0]
    mail.answer = "250 OK"
    assert newsroom.run() == [] and len(mail.messages) == 1


@pytest.mark.parametrize("denied", [1, 2])
def test_mail_that_waited_loses_the_stories_denied_meanwhile(newsroom, reader, mail, denied):
    mail.answer = "451 Try later"
    newsroom.run()
    urls = [item.url for item in newsroom.items(reader)]
    for url in urls[:denied]:
        newsroom.write(add_rule, Rule(Action.BLOCK, *site_and_page(url)))
    mail.answer = "250 OK"
    assert newsroom.run() == []
    sent = [[f'"{url}"' in each.get_body().get_content() for url in urls] for each in mail.messages]
    assert sent == ([[False, True]] if denied == 1 else [])


def test_mail_that_may_have_gone_is_never_sent_again(newsroom, reader, mail):
    mail.answer = lambda server: server.transport.abort() or "250 Never heard"
    assert "will not be sent again" in newsroom.run()[0]
    assert newsroom.run() == [] and len(mail.messages) == 1
    assert [issue.mail for issue in newsroom.write(issues_of, reader.id)] == ["uncertain"]


def test_tls_from_the_start(newsroom, reader, sites_ca):
    with MailServer(sites_ca, "smtps") as server:
        use(newsroom, server.url)
        assert newsroom.run() == [] and len(server.messages) == 1


@pytest.mark.parametrize(
    ("scheme", "complaint"), [("plain", "STARTTLS"), ("smtp", "certificate verify failed")]
)
def test_nothing_goes_without_trusted_tls(newsroom, reader, scheme, complaint):
    with MailServer(trustme.CA(), scheme) as server:
        use(newsroom, server.url.replace("plain", "smtp"))
        assert complaint in newsroom.run()[0] and server.messages == []


def test_without_a_mail_server_the_digest_is_made_and_its_mail_waits(newsroom, reader, mail):
    use(newsroom, None)
    assert "digest-smtp" in newsroom.run()[0] and newsroom.items(reader)
    use(newsroom, mail.url)
    assert newsroom.run(days_on=1) == [] and len(mail.messages) == 1
