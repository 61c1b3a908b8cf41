// References and closures that are known only at run time.

!real = tensor<f64>
!bool = tensor<i1>
!vec = tensor<?xf64>
!cell = !graph.ref<!real>
!vec_cell = !graph.ref<!vec>
!map = (!real) -> !real

// Writes x^2 through one of two aliases, and gives the sum of a * b: x^3 if aliased, and else x^2, per element.
func.func private @aliasing(%x: !vec, %aliased: !bool) -> !real {
  %a = graph.ref_create %x : (!vec) -> !vec_cell
  %b = graph.ref_create %x : (!vec) -> !vec_cell
  %unread = graph.ref_create %x : (!vec) -> !vec_cell
  %target = graph.if %aliased -> !vec_cell {
    graph.yield %a : !vec_cell
  } else {
    graph.yield %unread : !vec_cell
  }
  %squares = graph.multiply %x, %x : (!vec, !vec) -> !vec
  graph.ref_write %target, %squares : (!vec_cell, !vec) -> ()
  %first = graph.ref_read %a : (!vec_cell) -> !vec
  %second = graph.ref_read %b : (!vec_cell) -> !vec
  %product = graph.multiply %first, %second : (!vec, !vec) -> !vec
  %sum = graph.sum %product : (!vec) -> !real
  func.return %sum : !real
}

func.func @aliasing_slopes(%x: !vec, %aliased: !bool) -> (!vec, !vec) {
  %slope = graph.lambda (%t: !vec) -> !vec {
    %y, %dt = autodiff.grad @aliasing(%t, %aliased) : (!vec, !bool) -> (!real, !vec)
    graph.yield %dt : !vec
  }
  %dx, %ddx = autodiff.grad %slope(%x) : (!vec) -> (!vec, !vec)
  func.return %dx, %ddx : !vec, !vec
}

// The inner function multiplies the cell by y. The outer one gives d/dy (x y) times what is left in the cell: x^3.
func.func @shared_cell(%x: !real) -> !real {
  %outer = graph.lambda (%t: !real) -> !real {
    %cell = graph.ref_create %t : (!real) -> !cell
    %inner = graph.lambda (%y: !real) -> !real {
      %old = graph.ref_read %cell : (!cell) -> !real
      %new = graph.multiply %old, %y : (!real, !real) -> !real
      graph.ref_write %cell, %new : (!cell, !real) -> ()
      %back = graph.ref_read %cell : (!cell) -> !real
      graph.yield %back : !real
    }
    %v, %dy = autodiff.grad %inner(%t) : (!real) -> (!real, !real)
    %left = graph.ref_read %cell : (!cell) -> !real
    %r = graph.multiply %dy, %left : (!real, !real) -> !real
    graph.yield %r : !real
  }
  %y, %dx = autodiff.grad %outer(%x) : (!real) -> (!real, !real)
  func.return %dx : !real
}

// A loop whose test does the work: it multiplies the cell by x until that reaches 10.
func.func @busy_test(%x: !real) -> (!real, !real) {
  %ten = graph.constant dense<10.0> : !real
  %cell = graph.ref_create %x : (!real) -> !cell
  %f = graph.lambda (%t: !real) -> !real {
    graph.ref_write %cell, %t : (!cell, !real) -> ()
    graph.while () : () {
      %old = graph.ref_read %cell : (!cell) -> !real
      %new = graph.multiply %old, %t : (!real, !real) -> !real
      graph.ref_write %cell, %new : (!cell, !real) -> ()
      %more = graph.less %new, %ten : (!real, !real) -> !bool
      graph.yield %more : !bool
    } do () {
      graph.yield
    }
    %r = graph.ref_read %cell : (!cell) -> !real
    graph.yield %r : !real
  }
  %y, %dx = autodiff.grad %f(%x) : (!real) -> (!real, !real)
  func.return %y, %dx : !real, !real
}

// Wraps the identity in n closures, each of which multiplies by x: x^(n + 1).
func.func private @wrapped(%x: !real, %n: tensor<i64>) -> !real {
  %zero = graph.constant dense<0> : tensor<i64>
  %one = graph.constant dense<1> : tensor<i64>
  %identity = graph.lambda (%t: !real) -> !real {
    graph.yield %t : !real
  }
  %end:2 = graph.while (%i = %zero, %f = %identity) : (tensor<i64>, !map) {
    %more = graph.less %i, %n : (tensor<i64>, tensor<i64>) -> !bool
    graph.yield %more : !bool
  } do (%i: tensor<i64>, %f: !map) {
    %g = graph.lambda (%t: !real) -> !real {
      %inner = graph.apply %f(%t) : (!real) -> !real
      %scaled = graph.multiply %inner, %x : (!real, !real) -> !real
      graph.yield %scaled : !real
    }
    %next = graph.add %i, %one : (tensor<i64>, tensor<i64>) -> tensor<i64>
    graph.yield %next, %g : tensor<i64>, !map
  }
  %y = graph.apply %end#1(%x) : (!real) -> !real
  func.return %y : !real
}

func.func @wrapped_slopes(%x: !real, %n: tensor<i64>) -> (!real, !real) {
  %slope = graph.lambda (%t: !real) -> !real {
    %y, %dt = autodiff.grad @wrapped(%t, %n) : (!real, tensor<i64>) -> (!real, !real)
    graph.yield %dt : !real
  }
  %dx, %ddx = autodiff.grad %slope(%x) : (!real) -> (!real, !real)
  func.return %dx, %ddx : !real, !real
}

// The lanes of a map run in order: running sums.
func.func @running_sums(%x: !vec) -> (!vec, !vec) {
  %f = graph.lambda (%t: !vec) -> !vec {
    %zero = graph.constant dense<0.0> : !real
    %cell = graph.ref_create %zero : (!real) -> !cell
    %lane = graph.lambda (%term: !real) -> !real {
      %old = graph.ref_read %cell : (!cell) -> !real
      %new = graph.add %old, %term : (!real, !real) -> !real
      graph.ref_write %cell, %new : (!cell, !real) -> ()
      graph.yield %new : !real
    }
    %sums = autodiff.vmap %lane(%t) : (!vec) -> !vec
    graph.yield %sums : !vec
  }
  %y, %dx = autodiff.grad %f(%x) : (!vec) -> (!vec, !vec)
  func.return %y, %dx : !vec, !vec
}
