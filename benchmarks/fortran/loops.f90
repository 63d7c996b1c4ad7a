! Kernel loops under warploom, and OpenMP loops under gfortran. Every task reads and writes the same
! number of bytes, so its time compares directly with that of `copy`.
program loops
  use stopwatch
  implicit none
  integer :: words

  words = megabytes()*2**17
  call copy(words/2)
  call add(2*words/3)
  call triad(words/3)
  call scale(words)
  call smooth_plane(nint(sqrt(words/2d0)))
  call smooth_cube(nint((words/2d0)**(1/3d0)))
  call smooth_single_cube(nint(words**(1/3d0)))
  call add_interior(nint((words/3d0)**(1/3d0)))
  call mirror(nint((words/2d0)**(1/4d0)))
  call total(words)
  call dot(words)
  call largest(nint(sqrt(1d0*words)))
contains
  subroutine copy(n)
    integer :: n
    real(8), allocatable :: a(:), b(:)
    !@cuf attributes(device) :: a, b
    real(8) :: last
    allocate(a(n), b(n))
    a = 1
    do while (again())
      !$omp parallel workshare
      b = a
      !$omp end parallel workshare
    end do
    last = b(n)
    call report('copy', last == 1)
  end subroutine

  subroutine add(n)
    integer :: n, i
    real, allocatable :: a(:), b(:), c(:)
    !@cuf attributes(device) :: a, b, c
    allocate(a(n), b(n), c(n))
    a = 1; b = 2
    do while (again())
      !$omp parallel do
      !$cuf kernel do
      do i = 1, n
        c(i) = a(i) + b(i)
      end do
    end do
    call report('add', all(c == 3))
  end subroutine

  subroutine triad(n)
    integer :: n, i
    real(8), allocatable :: a(:), b(:), c(:)
    !@cuf attributes(device) :: a, b, c
    allocate(a(n), b(n), c(n))
    a = 1; b = 2
    do while (again())
      !$omp parallel do
      !$cuf kernel do
      do i = 1, n
        c(i) = a(i) + 3*b(i)
      end do
    end do
    call report('triad', all(c == 7))
  end subroutine

  subroutine scale(n)
    integer :: n, i
    real, allocatable :: a(:)
    !@cuf attributes(device) :: a
    allocate(a(n))
    a = 1
    do while (again())
      !$omp parallel do
      !$cuf kernel do
      do i = 1, n
        a(i) = 2*a(i)
      end do
    end do
    call report('scale', all(a == 2**21))
  end subroutine

  subroutine smooth_plane(n)
    integer :: n, i, j
    real(8), allocatable :: u(:, :), v(:, :)
    !@cuf attributes(device) :: u, v
    real(8) :: change
    allocate(u(0:n + 1, 0:n + 1), v(n, n))
    u = 1
    do while (again())
      !$omp parallel do
      !$cuf kernel do(2)
      do j = 1, n
        do i = 1, n
          v(i, j) = u(i - 1, j) + u(i + 1, j) + u(i, j - 1) + u(i, j + 1)
        end do
      end do
    end do
    call report('smooth-plane', all(v == 4))
    do while (again())
      change = 0
      !$omp parallel do reduction(max:change)
      !$cuf kernel do(2)
      do j = 1, n
        do i = 1, n
          v(i, j) = u(i - 1, j) + u(i + 1, j) + u(i, j - 1) + u(i, j + 1)
          change = max(change, abs(v(i, j) - u(i, j)))
        end do
      end do
    end do
    call report('jacobi-plane', change == 3)
  end subroutine

  subroutine smooth_cube(n)
    integer :: n, i, j, k
    real(8), allocatable :: u(:, :, :), v(:, :, :)
    !@cuf attributes(device) :: u, v
    real(8) :: change
    allocate(u(0:n + 1, 0:n + 1, 0:n + 1), v(n, n, n))
    u = 1
    do while (again())
      !$omp parallel do
      !$cuf kernel do(3)
      do k = 1, n
        do j = 1, n
          do i = 1, n
            v(i, j, k) = u(i - 1, j, k) + u(i + 1, j, k) + u(i, j - 1, k) + u(i, j + 1, k) &
                         + u(i, j, k - 1) + u(i, j, k + 1)
          end do
        end do
      end do
    end do
    call report('smooth-cube', all(v == 6))
    do while (again())
      change = 0
      !$omp parallel do reduction(max:change)
      !$cuf kernel do(3)
      do k = 1, n
        do j = 1, n
          do i = 1, n
            v(i, j, k) = u(i - 1, j, k) + u(i + 1, j, k) + u(i, j - 1, k) + u(i, j + 1, k) &
                         + u(i, j, k - 1) + u(i, j, k + 1)
            change = max(change, abs(v(i, j, k) - u(i, j, k)))
          end do
        end do
      end do
    end do
    call report('jacobi-cube', change == 5)
  end subroutine

  subroutine smooth_single_cube(n)
    integer :: n, i, j, k
    real, allocatable :: u(:, :, :), v(:, :, :)
    !@cuf attributes(device) :: u, v
    allocate(u(0:n + 1, 0:n + 1, 0:n + 1), v(n, n, n))
    u = 1
    do while (again())
      !$omp parallel do
      !$cuf kernel do(3)
      do k = 1, n
        do j = 1, n
          do i = 1, n
            v(i, j, k) = u(i - 1, j, k) + u(i + 1, j, k) + u(i, j - 1, k) + u(i, j + 1, k) &
                         + u(i, j, k - 1) + u(i, j, k + 1)
          end do
        end do
      end do
    end do
    call report('smooth-single-cube', all(v == 6))
  end subroutine

  subroutine add_interior(n)
    integer :: n, i, j, k
    real(8), allocatable, dimension(:, :, :) :: a, b, c
    !@cuf attributes(device) :: a, b, c
    allocate(a(0:n + 1, 0:n + 1, 0:n + 1), b(n, n, n), c(n, n, n))
    a = 1; b = 2
    do while (again())
      !$omp parallel do
      !$cuf kernel do(3)
      do k = 1, n
        do j = 1, n
          do i = 1, n
            c(i, j, k) = a(i, j, k) + b(i, j, k)
          end do
        end do
      end do
    end do
    call report('add-interior', all(c == 3))
  end subroutine

  ! Assigns a section that no pitched transfer can describe.
  subroutine mirror(n)
    integer :: n
    real(8), allocatable :: a(:, :, :, :), b(:, :, :, :)
    !@cuf attributes(device) :: a, b
    allocate(a(0:n + 1, 0:n + 1, 0:n + 1, n), b(n, n, n, n))
    a = 0; a(n, :, :, :) = 1
    do while (again())
      call assign(b, a(n:1:-1, 1:n, n:1:-1, :))
    end do
    call report('section', all(b(1, :, :, :) == 1) .and. all(b(2:, :, :, :) == 0))
  end subroutine

  subroutine assign(to, from)
    real(8) :: to(:, :, :, :), from(:, :, :, :)
    !@cuf attributes(device) :: to, from
    !$omp parallel workshare
    to = from
    !$omp end parallel workshare
  end subroutine

  subroutine total(n)
    integer :: n, i
    real(8), allocatable :: a(:)
    !@cuf attributes(device) :: a
    real(8) :: s
    allocate(a(n))
    a = 1
    do while (again())
      s = 0
      !$omp parallel do reduction(+:s)
      !$cuf kernel do
      do i = 1, n
        s = s + a(i)
      end do
    end do
    call report('sum-loop', s == n)
    do while (again())
      !$omp parallel workshare
      s = sum(a)
      !$omp end parallel workshare
    end do
    call report('sum', s == n)
  end subroutine

  subroutine dot(n)
    integer :: n, i
    real, allocatable :: a(:), b(:)
    !@cuf attributes(device) :: a, b
    real(8) :: s
    allocate(a(n), b(n))
    a = 1; b = 2
    do while (again())
      s = 0
      !$omp parallel do reduction(+:s)
      !$cuf kernel do
      do i = 1, n
        s = s + a(i)*b(i)
      end do
    end do
    call report('dot', s == 2d0*n)
  end subroutine

  subroutine largest(n)
    integer :: n, i, j
    real(8), allocatable :: a(:, :)
    !@cuf attributes(device) :: a
    real(8) :: most
    allocate(a(n, n))
    a = 1; a(n/2, n/3) = -5
    do while (again())
      most = 0
      !$omp parallel do reduction(max:most)
      !$cuf kernel do(2)
      do j = 1, n
        do i = 1, n
          most = max(most, abs(a(i, j)))
        end do
      end do
    end do
    call report('largest', most == 5)
  end subroutine
end program
