package app

import (
	"context"
)

func (e *Engine) rescreen(context.Context) {}
