// Data types as arguments and results of differentiated functions.

!real = tensor<f64>
!int = tensor<i64>
!vec = tensor<?xf64>
!list = !graph.adt<@List>
!tree = !graph.adt<@Tree>

graph.data @List { Nil(), Cons(!real, !list) }
graph.data @Tree { Leaf(!vec, !int), Node(!tree, !tree), Hidden(!vec) }

// A leaf gives the sum of its squares, a node left * right + left, and a hidden leaf 1.
func.func private @score(%t: !tree) -> !real {
  %r = graph.match %t : !tree -> !real
  case Leaf(%x: !vec, %label: !int) {
    %squares = graph.multiply %x, %x : (!vec, !vec) -> !vec
    %sum = graph.sum %squares : (!vec) -> !real
    graph.yield %sum : !real
  }
  case Node(%left: !tree, %right: !tree) {
    %a = func.call @score(%left) : (!tree) -> !real
    %b = func.call @score(%right) : (!tree) -> !real
    %again = func.call @score(%left) : (!tree) -> !real
    %ab = graph.multiply %a, %b : (!real, !real) -> !real
    %sum = graph.add %ab, %again : (!real, !real) -> !real
    graph.yield %sum : !real
  }
  case _ {
    %one = graph.constant dense<1.0> : !real
    graph.yield %one : !real
  }
  func.return %r : !real
}

func.func @score_gradient(%t: !tree) -> !tree {
  %s, %dt = autodiff.grad @score(%t) : (!tree) -> (!real, !tree)
  func.return %dt : !tree
}

// The gradient is a tree, and is seeded with ones: this gives the sums of the rows of the Hessian.
func.func @score_curvature(%t: !tree) -> !tree {
  %dt, %ddt = autodiff.grad @score_gradient(%t) : (!tree) -> (!tree, !tree)
  func.return %ddt : !tree
}

// [(n - 1) x, ..., x, 0]
func.func private @multiples(%x: !real, %n: !int) -> !list {
  %zero = graph.constant dense<0> : !int
  %one = graph.constant dense<1> : !int
  %nil = graph.construct @List::@Nil() : () -> !list
  %end:2 = graph.while (%i = %zero, %l = %nil) : (!int, !list) {
    %more = graph.less %i, %n : (!int, !int) -> tensor<i1>
    graph.yield %more : tensor<i1>
  } do (%i: !int, %l: !list) {
    %factor = tsr.cast %i {dtype = f64} : (!int) -> !real
    %head = graph.multiply %factor, %x : (!real, !real) -> !real
    %longer = graph.construct @List::@Cons(%head, %l) : (!real, !list) -> !list
    %next = graph.add %i, %one : (!int, !int) -> !int
    graph.yield %next, %longer : !int, !list
  }
  func.return %end#1 : !list
}

func.func private @sum_of_squares(%l: !list) -> !real {
  %r = graph.match %l : !list -> !real
  case Nil() {
    %zero = graph.constant dense<0.0> : !real
    graph.yield %zero : !real
  }
  case Cons(%head: !real, %tail: !list) {
    %rest = func.call @sum_of_squares(%tail) : (!list) -> !real
    %square = graph.multiply %head, %head : (!real, !real) -> !real
    %sum = graph.add %square, %rest : (!real, !real) -> !real
    graph.yield %sum : !real
  }
  func.return %r : !real
}

// 2 x (0 + 1 + 4 + ... + (n - 1)^2), by a recursion that is n deep.
func.func @through_a_list(%x: !real, %n: !int) -> !real {
  %f = graph.lambda (%t: !real) -> !real {
    %l = func.call @multiples(%t, %n) : (!real, !int) -> !list
    %s = func.call @sum_of_squares(%l) : (!list) -> !real
    graph.yield %s : !real
  }
  %s, %dx = autodiff.grad %f(%x) : (!real) -> (!real, !real)
  func.return %dx : !real
}

func.func @pull_back_a_list(%x: !real, %n: !int, %g: !list) -> !real {
  %l, %pullback = autodiff.vjp @multiples(%x, %n) : (!real, !int) -> (!list, (!list) -> !real)
  %dx = graph.apply %pullback(%g) : (!list) -> !real
  func.return %dx : !real
}
