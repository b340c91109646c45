package main

import (
	"cmp"
	"time"

	"felipe/hitl"
	"felipe/internal/decide"
	"felipe/internal/journal"
	"felipe/internal/loop"
)

func (s *session) journal() journal.Journal {
	return journal.Journal{Dir: s.cfg.StateDir, MaxBytes: int64(s.cfg.JournalMaxMB) << 20, Secrets: s.secrets}
}

// record only logs its own failure: the decision is posted either way.
func (s *session) record(r decide.Record) {
	e := journal.Entry{
		At:       r.At.UTC().Truncate(time.Second),
		Issue:    hitl.Ref{Repo: s.cfg.QueueRepo, Number: r.Item.Issue},
		Target:   r.PR.Target,
		Decision: r.Decision,
		Reason:   r.Reason,
		Outcome:  string(r.Item.Outcome),
		Source:   string(r.Source),
		Grounds:  journal.NewGrounds(r.Rows(), r.Verdict, r.Facts.Brake),
		System:   r.Prompt.System,
		Prompt:   r.Prompt.User,
		Reply:    r.Reply.Text,
		Tokens:   journal.Tokens(r.Reply.Usage),
	}
	if r.Source == decide.ByModel {
		e.Model = cmp.Or(r.Reply.Model, s.model.Name())
	}
	if r.Item.Outcome == loop.Failed {
		e.Reason = r.Item.Reason
	}
	if err := s.journal().Append(e); err != nil {
		s.log.Warn().Err(err).Msg("the journal was not written")
	}
}
