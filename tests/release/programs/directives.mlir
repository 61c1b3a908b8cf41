// The transformations besides `grad`: `vmap`, `vjp`, `checkpoint`, `custom_vjp`, `stop_gradient` and `barrier`.

!row = tensor<3xf64>
!rows = tensor<5x3xf64>

func.func private @wave(%x: !row) -> !row {
  %y = graph.sin %x : (!row) -> !row
  func.return %y : !row
}

func.func private @layer(%x: !row) -> !row {
  %f = graph.function @wave : (!row) -> !row
  %forward = graph.lambda (%t: !row) -> (!row, !row) {
    %y = func.call @wave(%t) : (!row) -> !row
    graph.yield %y, %t : !row, !row
  }
  %backward = graph.lambda (%t: !row, %g: !row) -> !row {
    %dt = graph.multiply %t, %g : (!row, !row) -> !row
    graph.yield %dt : !row
  }
  %a = autodiff.checkpoint @wave(%x) : (!row) -> !row
  %b = autodiff.custom_vjp %f, %forward, %backward(%a) : (!row) -> !row
  %c = autodiff.stop_gradient %x : (!row) -> !row
  %d = graph.multiply %b, %c : (!row, !row) -> !row
  %e = autodiff.barrier %d : (!row) -> !row
  func.return %e : !row
}

func.func private @slope(%x: !row) -> !row {
  %y, %pullback = autodiff.vjp @layer(%x) : (!row) -> (!row, (!row) -> !row)
  %dx = graph.apply %pullback(%y) : (!row) -> !row
  func.return %dx : !row
}

func.func @main(%x: !rows) -> !rows {
  %dx = autodiff.vmap @slope(%x) : (!rows) -> !rows
  func.return %dx : !rows
}
