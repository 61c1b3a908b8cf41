// Each kind of loop and its gradient, on a dynamic extent. An `%n` above the length of `%x` fails in `graph.take`.

!real = tensor<f64>
!int = tensor<i64>
!vec = tensor<?xf64>

func.func private @loops(%x: !vec, %n: !int) -> (!real, !vec) {
  %first = graph.constant dense<0> : !int
  %one = graph.constant dense<1.0> : !real
  %product = graph.for %i = %first to %n (%p = %one) : (!real) {
    %item = graph.take %x, %i {axis = 0, mode = "raise"} : (!vec, !int) -> !real
    %factor = graph.cos %item : (!real) -> !real
    %next = graph.multiply %p, %factor : (!real, !real) -> !real
    graph.yield %next : !real
  }
  %last, %states = graph.scan %product, %x {carried = 1, reverse = true} : (!real, !vec) -> (!real, !vec)
  do (%state: !real, %row: !real) {
    %sum = graph.add %state, %row : (!real, !real) -> !real
    %next = graph.tanh %sum : (!real) -> !real
    graph.yield %next, %next : !real, !real
  }
  %grown = graph.while (%y = %one) : (!real) {
    %bound = graph.constant dense<20.0> : !real
    %more = graph.less %y, %bound : (!real, !real) -> tensor<i1>
    graph.yield %more : tensor<i1>
  } do (%y: !real) {
    %rate = graph.cosh %last : (!real) -> !real
    %scaled = graph.multiply %y, %rate : (!real, !real) -> !real
    %next = graph.add %scaled, %one : (!real, !real) -> !real
    graph.yield %next : !real
  }
  func.return %grown, %states : !real, !vec
}

func.func @main(%x: !vec, %n: !int) -> (!real, !vec, !vec) {
  %y, %states, %dx = autodiff.grad @loops(%x, %n) : (!vec, !int) -> (!real, !vec, !vec)
  func.return %y, %states, %dx : !real, !vec, !vec
}
